"""A plan, and the choices that it was made with."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from xpmigrate.model.errors import Exit
from xpmigrate.model.findings import Finding, Unchecked
from xpmigrate.model.steps import Step

Verdict = Literal["ready", "blocked", "incomplete"]
Remedy = Literal["keep-name", "drop-name"]
PlanKind = Literal["upgrade", "repair", "rollback", "abandon"]
StageKind = Literal["hop", "repair", "rollback", "abandon"]
WORST_FIRST: tuple[Verdict, ...] = ("blocked", "incomplete", "ready")
EXIT_CODES: dict[Verdict, Exit] = {"ready": Exit.OK, "blocked": Exit.BLOCKED, "incomplete": Exit.ERROR}


class Choices(Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel", forbid_unknown_fields=True):
    """Everything besides the snapshot and plans/ that a plan depends on."""

    unpin: Remedy | None = None
    # The guided run's answers, by account. They override `unpin`.
    unpin_each: dict[str, Remedy] = {}
    prune: bool = True
    waive: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()
    allow_one_way: bool = False
    allow_unverified: bool = False
    allow_pending_deletes: bool = False
    core: Literal["helm", "external"] | None = None
    edit_live: bool = False
    canary: str | None = None
    batch_size: int | None = None
    chart_repo: str | None = None
    via: tuple[str, ...] = ()
    # The core image by version, for installations that pin a digest.
    images: dict[str, str] = {}


class Stage(Struct, frozen=True, rename="camel"):
    """One hop, one repair or one rollback: the unit that succeeds or fails."""

    kind: StageKind
    source: str
    target: str
    steps: tuple[Step, ...]
    # Why it cannot be rolled back, if it cannot.
    one_way: str | None = None
    # The packages whose pods it restarts.
    restarts: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.kind} {'on' if self.source == self.target else f'from {self.source} to'} {self.target}"


class Plan(Struct, frozen=True, kw_only=True):
    kind: PlanKind
    installed: str
    target: str
    stages: tuple[Stage, ...] = ()
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    choices: Choices = Choices()
    namespace: str = ""
    # The UID of the core's Deployment, which tells one installation from another.
    installation: str = ""

    @property
    def route(self) -> list[str]:
        return [stage.target for stage in self.stages if stage.source != stage.target]

    @property
    def steps(self) -> list[Step]:
        return [step for stage in self.stages for step in stage.steps]

    @property
    def blockers(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]

    @property
    def runnable(self) -> bool:
        """A repair fixes what it can even if a blocker remains for a person, unless that blocker forbids it."""
        if any(entry.matters for entry in self.unchecked) or not self.steps:
            return False
        return not any(finding.halts or self.kind != "repair" for finding in self.blockers)

    @property
    def verdict(self) -> Verdict:
        if self.blockers:
            return "blocked"
        return "incomplete" if any(entry.matters for entry in self.unchecked) else "ready"


def worst(plans: Iterable[Plan]) -> Plan:
    """The plan that speaks for several: by verdict, and then one that changes the version."""
    return min(plans, key=lambda plan: (WORST_FIRST.index(plan.verdict), not plan.route))
