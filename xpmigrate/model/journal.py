"""The record of a run, as the cluster stores it."""

from typing import Literal

from msgspec import Struct

from xpmigrate.model.objects import Ref
from xpmigrate.model.plan import Choices, PlanKind, Stage
from xpmigrate.model.steps import Step

FORMAT_VERSION = 1

RunState = Literal["running", "waiting", "stopped", "done", "rolled-back", "abandoned"]


class Settings(Struct, frozen=True, rename="camel"):
    timeout: float = 600
    settle: float = 10
    on_failure: Literal["rollback", "stop"] | None = None
    wait_for_git: float = 0


class Baseline(Struct, frozen=True, rename="camel"):
    """How things were before a stage."""

    # Neither waited for nor blamed on the stage.
    unhealthy: tuple[Ref, ...] = ()
    looping: tuple[Ref, ...] = ()
    # By "Kind name" of the package.
    revisions: dict[str, str] = {}
    selectors: dict[str, str] = {}
    accounts: tuple[str, ...] = ()
    writes_per_second: float = 0


class StepRecord(Struct, omit_defaults=True):
    """Written before the step does anything, and again when it has finished."""

    state: Literal["started", "done", "failed"]
    by: str
    started: str
    finished: str = ""
    error: str = ""


class StageRecord(Struct, rename="camel"):
    stage: Stage
    # `left`: given up part-way, for a rollback or by abandoning the run.
    state: Literal["pending", "running", "done", "failed", "left", "skipped"] = "pending"
    steps: dict[str, StepRecord] = {}
    baseline: Baseline | None = None
    # `hop`: the core is back, and verified remedies were kept. `all`: the remedies are undone too.
    # Worked out from the rollbacks in the journal, whenever it is read.
    undone: Literal["no", "hop", "all"] = "no"
    # For a rollback: the number of the run and the index of the stage that it undoes, and whether it was asked for.
    undoes: tuple[int, int] | None = None
    automatic: bool = False
    notices: list[str] = []
    # A rollback left a field alone because someone else had changed it.
    incomplete: bool = False

    @property
    def is_open(self) -> bool:
        return self.state in ("pending", "running", "failed")

    def begun(self) -> list[Step]:
        return [step for step in self.stage.steps if step.id in self.steps]

    def finished(self, step: Step) -> bool:
        return step.id in self.steps and self.steps[step.id].state == "done"


class Run(Struct, kw_only=True, rename="camel"):
    format_version: int = FORMAT_VERSION
    number: int
    kind: PlanKind
    installed: str
    target: str
    by: str
    started: str
    updated: str = ""
    state: RunState = "running"
    # Why it stopped, or what it waits for.
    message: str = ""
    choices: Choices
    settings: Settings
    # From a saved plan: later hops may do nothing that the plan did not.
    exact: bool = False
    stages: list[StageRecord]
    # Set while rolling back: the version to end on.
    back_to: str | None = None

    @property
    def unfinished(self) -> bool:
        return self.state in ("running", "waiting", "stopped")

    @property
    def title(self) -> str:
        if self.back_to:
            return f"rollback to {self.back_to}"
        return self.kind if self.kind in ("repair", "abandon") else f"{self.kind} to {self.target}"

    @property
    def open_stage(self) -> StageRecord | None:
        """The stage that `resume` would work on."""
        return next((record for record in self.stages if record.is_open), None)
