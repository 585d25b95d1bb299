"""What merging does to one cluster. No step of a plan will run, so each finding stands as it is."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import structs

from xpmigrate.model.errors import BlockedError
from xpmigrate.model.fields import contains
from xpmigrate.model.findings import Finding, Unchecked
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.objects import Subject
from xpmigrate.model.packages import POD_ACCOUNT
from xpmigrate.model.plan import Choices, Stage
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.steps import Activate, Create, Phase
from xpmigrate.model.text import listing
from xpmigrate.model.versions import Version
from xpmigrate.planning.route import downgrade_route, upgrade_route
from xpmigrate.planning.upgrade import foresee

REPAIR = (
    "Once the cluster has that, run `xpmigrate repair`: Git cannot remove the old owner references, which would one "
    "day delete the account."
)
Mark = tuple[str, ...]


class Move(NamedTuple):
    installed: Version
    target: Version
    route: list[Version]
    # Why there is no route, if there is none.
    refusal: str = ""

    @property
    def pairs(self) -> list[tuple[Version, Version]]:
        return list(pairwise([self.installed, *self.route]))

    @property
    def stages(self) -> tuple[Stage, ...]:
        return tuple(Stage("hop" if a < b else "rollback", str(a), str(b), ()) for a, b in self.pairs)


def move_between(knowledge: Knowledge, installed: Version, target: Version, via: Sequence[str]) -> Move:
    try:
        route = downgrade_route if target < installed else upgrade_route
        return Move(installed, target, route(knowledge, installed, target, via))
    except BlockedError as error:
        return Move(installed, target, [], str(error))


class Seen(NamedTuple):
    """A finding, and the things that it is about, by which it is known in another tree."""

    finding: Finding
    marks: frozenset[Mark]


class Assessor:
    def __init__(self, knowledge: Knowledge, choices: Choices) -> None:
        self._knowledge = knowledge
        # Merging is the consent to a hop with no way back. Waivers are applied last, to the review's own findings too.
        self._choices = structs.replace(choices, allow_one_way=True, waive=(), core="external", prune=False)

    def _outlooks(self, snapshot: Snapshot, move: Move) -> Iterator[tuple[Sequence[Finding], Sequence[Unchecked]]]:
        knowledge, choices = self._knowledge, self._choices
        snapshot = snapshot.replacing(installed=str(move.installed))
        if move.target >= move.installed:
            yield foresee(snapshot, knowledge, choices, move.route, move.installed)
            return
        from xpmigrate.planning.rollback import Reversal, plan_rollback

        if move.route:
            plan = plan_rollback(snapshot, knowledge, choices, [Reversal(*pair) for pair in move.pairs])
            yield [finding for finding in plan.findings if finding.id != "orphaned-sa"], plan.unchecked
        # A rollback looks only at the way down, and the same merge may bring a standing hazard.
        yield foresee(snapshot.replacing(installed=str(move.target)), knowledge, choices, [], move.target)

    def assess(self, snapshots: Sequence[Snapshot], move: Move) -> tuple[list[Seen], list[Unchecked]]:
        seen, unchecked = [], list[Unchecked]()
        for snapshot in snapshots:
            for findings, unread in self._outlooks(snapshot, move):
                seen += [Seen(_standing_alone(finding, snapshot), _marks(finding, snapshot)) for finding in findings]
                unchecked += unread
        return list(_without_repeats(seen)) if len(snapshots) > 1 else seen, unchecked

    def _is_triggered(self, finding: Finding, move: Move) -> bool:
        return bool(move.route) and self._knowledge.hazards[finding.id].when != ("now",)

    def against_the_base(self, after: list[Seen], before: Sequence[Snapshot], move: Move, same: bool) -> list[Seen]:
        """What was wrong before, and is made no worse by the change, only warns. With `same`, no object has changed."""
        if not any(finding.blocks and not self._is_triggered(finding, move) for finding, _ in after):
            return after
        standing = (
            after if same and not move.route else self.assess(before, Move(move.installed, move.installed, []))[0]
        )
        old = {mark for entry in standing if entry.finding.blocks for mark in entry.marks}
        return [
            Seen(_lowered(finding, "This was so before the change."), marks)
            if finding.blocks and marks <= old and not self._is_triggered(finding, move)
            else Seen(finding, marks)
            for finding, marks in after
        ]

    def unordered_fixes(
        self, after: list[Seen], before: Sequence[Snapshot], move: Move, place: tuple[Subject, ...]
    ) -> Iterator[Finding]:
        """The blockers that the new version would meet if it reached the cluster ahead of the rest of the merge."""
        remaining = {mark for entry in after if entry.finding.blocks for mark in entry.marks}
        for finding, marks in self.assess(before, move)[0] if move.route else ():
            if finding.blocks and self._is_triggered(finding, move) and not marks & remaining:
                names = listing(f"{subject.kind} {subject.name}" for subject in finding.objects)
                message = (
                    f"This change fixes {finding.id}{names and f' in {names}'} and also moves to {move.target}. "
                    "Nothing orders the two, so the new version may arrive first."
                )
                yield Finding(
                    "unordered-fix",
                    "blocker",
                    message,
                    (*place, *map(_unplaced, finding.objects)),
                    self._knowledge.hazards["unordered-fix"].remedy,
                    hop=str(move.target),
                )


def _without_repeats(seen: list[Seen]) -> Iterator[Seen]:
    """The variants of a cluster share most of their objects, and so most of their findings."""
    told: set[tuple[object, ...]] = set()
    for finding, marks in seen:
        topic = finding.id, finding.severity
        new = tuple(subject for subject in finding.objects if (topic, subject) not in told)
        if new or any((topic, mark) not in told for mark in marks):
            yield Seen(structs.replace(finding, objects=new or finding.objects), marks)
        told.update((topic, each) for each in (*finding.objects, *marks))


def _unplaced(subject: Subject) -> Subject:
    """Its line is one of the base, which may be another or gone by now."""
    return Subject(subject.kind, subject.name, subject.namespace)


def _marks(finding: Finding, snapshot: Snapshot) -> frozenset[Mark]:
    pin = snapshot.accounts.pins.get(finding.pin or "")
    things: list[Mark] = [(subject.kind, subject.name) for subject in finding.objects]
    things += [(package.kind, package.name) for package in pin.packages] if pin else []
    return frozenset((finding.id, *thing) for thing in things or [(finding.message,)])


def _lowered(finding: Finding, why: str) -> Finding:
    return structs.replace(finding, severity="warning", message=f"{finding.message} {why}")


def _is_guarded(finding: Finding, snapshot: Snapshot) -> bool:
    """Whether a run of xpmigrate has put up the guard that answers this, and is waiting for the merge."""
    held: list[object] = []
    for step in finding.remedy:
        if isinstance(step, Create) and step.phase == Phase.GUARD:
            held += [(live := snapshot.lookup(item.ref)) and contains(live.data, item.body) for item in step.items]
        elif isinstance(step, Activate) and step.phase == Phase.RELEASE:
            held += [(package := snapshot.package(ref)) and package.guarded for ref in step.items]
    return bool(held) and all(held)


def _standing_alone(finding: Finding, snapshot: Snapshot) -> Finding:
    if _is_guarded(finding, snapshot):
        finding = _lowered(finding, "The snapshot shows its guard in place.")
    if finding.pin and finding.remedy:
        if any(step.id == "drop-name" for step in finding.remedy):
            advice = f"Unpin it with `xpmigrate fix . --unpin drop-name`, in a merge of its own. {finding.advice}"
        else:
            advice = f"Unpin it with `xpmigrate fix .`, which keeps the account, in a merge of its own. {REPAIR}"
        finding = structs.replace(finding, advice=advice)
    return structs.replace(finding, resolved_by=(), remedy=())


def route_findings(move: Move, place: tuple[Subject, ...]) -> Iterator[Finding]:
    if move.refusal:
        yield Finding("skipped-minor", "blocker", f"From {move.installed} to {move.target}, {move.refusal}.", place)
    elif len(move.route) > 1:
        message = (
            f"{move.installed} to {move.target} skips {listing(map(str, move.route[:-1]), 12)}, and a merge makes no "
            "stop on the way."
        )
        yield Finding(
            "skipped-minor",
            "blocker",
            message,
            place,
            f"Go to {move.route[0]} first, in a merge of its own.",
            hop=str(move.target),
        )


def unpinnings(before: Sequence[Snapshot], after: Sequence[Snapshot]) -> Iterator[Finding]:
    """What is left to do, or to fear, when the change takes a pin away."""
    pins = {name: pin for snapshot in before for name, pin in snapshot.accounts.pins.items()}
    still_pinned = {name for snapshot in after for name in snapshot.accounts.pins}
    for snapshot in after:
        for name, pin in ((name, pin) for name, pin in pins.items() if name not in still_pinned):
            configs = [config for old in pin.configs if (config := snapshot.lookup(old.ref))]
            if kept := [config.subject(*POD_ACCOUNT) for config in configs if config.get(*POD_ACCOUNT) == name]:
                yield Finding(
                    "pinned-sa",
                    "warning",
                    f"This change makes the ServiceAccount {name} external.",
                    tuple(kept),
                    REPAIR,
                    pin=name,
                )
            elif configs and (evidence := snapshot.accounts.dependants(pin._replace(configs=configs))):
                message = (
                    f"This change drops the name of the ServiceAccount {name}. Whatever trusts it stops working, and "
                    "health will not show it."
                )
                objects = tuple(config.subject() for config in configs)
                yield Finding(
                    "pinned-sa",
                    "warning",
                    message,
                    objects,
                    "Keep the name, as `xpmigrate fix` does by default.",
                    evidence=evidence,
                    pin=name,
                )
