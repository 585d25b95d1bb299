"""What a check is given."""

from functools import cached_property

from xpmigrate.model.accounts import Pin
from xpmigrate.model.findings import Consent, Finding
from xpmigrate.model.journal import Baseline
from xpmigrate.model.knowledge import Hazard, Knowledge, Minor
from xpmigrate.model.plan import Choices, Remedy
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.versions import Version


class Hop:
    """A move from `source` to `target`, and the cluster as it is just before. A repair has `source == target`."""

    def __init__(
        self, snapshot: Snapshot, knowledge: Knowledge, choices: Choices, source: Version, target: Version
    ) -> None:
        self.snapshot, self.knowledge, self.choices = snapshot, knowledge, choices
        self.source, self.target = source, target
        self.is_repair = source == target
        self.is_upgrade = source < target
        self.is_rollback = source > target
        self.crosses_minor = source.minor != target.minor
        # What the checks before this one found.
        self.found: list[Finding] = []
        # For a rollback from the journal: how things were before the hop that is being undone.
        self.baseline: Baseline | None = None

    @cached_property
    def minor(self) -> Minor | None:
        """The minor that the hop enters, or that a rollback leaves."""
        return self.knowledge.minor(max(self.source, self.target)) if self.crosses_minor else None

    @property
    def remints(self) -> bool:
        """Whether revisions may get new names. Where nobody knows, the same guards are taken."""
        return self.crosses_minor and (self.minor is None or self.minor.remints != "no")

    @property
    def edits_remint(self) -> bool:
        """Whether, on the source, any edit to a package's spec gives it a new revision."""
        minors = self.knowledge.minors.values()
        return any(minor.remints == "yes" and Version(minor.minor).minor <= self.source.minor for minor in minors)

    @property
    def one_way(self) -> str | None:
        return self.knowledge.one_way(self.source, self.target) if self.is_upgrade else None

    @cached_property
    def occasions(self) -> set[str]:
        """The values of `when`, in plans/, that this hop answers to."""
        occasions = {"repair" if self.is_repair else "upgrade" if self.is_upgrade else "rollback"}
        if not self.is_rollback and not self.snapshot.facts.projected:
            occasions.add("now")
        if self.remints:
            occasions.add("remint")
        if self.is_upgrade and self.crosses_minor:
            occasions.add(self.target.minor_name)
        return occasions

    @cached_property
    def hazards(self) -> list[Hazard]:
        return [hazard for hazard in self.knowledge.hazards.values() if self.occasions.intersection(hazard.when)]

    def remedy_for(self, account: str) -> Remedy | None:
        return self.choices.unpin_each.get(account, self.choices.unpin)

    def refuses_drop(self, pin: Pin) -> bool:
        """Only a person who was shown the evidence may drop a name that something is seen to trust."""
        return pin.account not in self.choices.unpin_each and bool(self.snapshot.accounts.dependants(pin))

    def consent(self, hazard: str, question: str) -> Consent | None:
        """The question to ask before applying a hazard's remedy, or None if it has been answered with yes."""
        return None if hazard in self.choices.accept else Consent(question, f"--accept {hazard}")
