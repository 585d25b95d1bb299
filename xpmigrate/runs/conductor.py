"""Takes a run from stage to stage under the lock, and decides what a failure leads to."""

import contextlib
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xpmigrate.execution.executor import run_stage
from xpmigrate.execution.journal import History, Journal
from xpmigrate.execution.lock import Lock, identify
from xpmigrate.execution.preflight import preflight
from xpmigrate.execution.session import Session
from xpmigrate.execution.work import Work
from xpmigrate.model.errors import AwaitingGitError, BlockedError, Exit, StepError, StopError, XpmigrateError
from xpmigrate.model.journal import Run, RunState, StageRecord
from xpmigrate.model.plan import Plan, Stage
from xpmigrate.model.steps import Step
from xpmigrate.model.versions import Version
from xpmigrate.planning.reversals import reversal_of
from xpmigrate.planning.rollback import Reversal, plan_rollback
from xpmigrate.runs.replanning import Replanner, why_not

# After this long, as at a prompt, even the first stage is planned again.
_FRESH_SECONDS = 20


class Outcome(NamedTuple):
    code: Exit
    run: Run


def rollback_records(plan: Plan, reversals: Sequence[Reversal], automatic: bool = False) -> list[StageRecord]:
    pairs = zip(plan.stages, reversals, strict=True)
    return [StageRecord(stage, undoes=reversal.place, automatic=automatic) for stage, reversal in pairs]


def _set_aside(run: Run) -> None:
    for record in run.stages:
        if record.is_open:
            record.state = "skipped" if record.state == "pending" else "left"


class Conductor:
    """`approve` is asked when a later hop needs more than the plan showed."""

    def __init__(self, session: Session, history: History, approve: Callable[[Plan], bool], looked_at: float) -> None:
        self._session, self._history, self._looked_at = session, history, looked_at
        self._journal = Journal(session, history)
        self._replanner = Replanner(session, history, approve)
        self._who = ""

    def start(self, plan: Plan, records: list[StageRecord], exact: bool = False, within: Run | None = None) -> Outcome:
        """Run a plan. A rollback or an abandonment goes `within` the unfinished run that it ends, in one write."""

        def begin() -> Run:
            run = within or self._new_run(plan, exact)
            _set_aside(run)
            run.stages += records
            run.choices, run.settings = plan.choices, self._session.settings
            run.back_to = plan.target if plan.kind == "rollback" else None
            return run

        return self._locked(plan.steps, plan, begin, planned=records[0])

    def resume(self, run: Run) -> Outcome:
        todo = [
            step for record in run.stages if record.is_open for step in record.stage.steps if not record.finished(step)
        ]
        return self._locked(todo, run, lambda: run, planned=None)

    def _new_run(self, plan: Plan, exact: bool) -> Run:
        for earlier in (run for run in self._history.runs if run.unfinished and run.kind == "repair"):
            _set_aside(earlier)
            earlier.state, earlier.message = "abandoned", "a later run took its place"
            self._journal.save(earlier)
        number = max((run.number for run in self._history.runs), default=0) + 1
        session = self._session
        return Run(
            number=number,
            kind=plan.kind,
            installed=plan.installed,
            target=plan.target,
            by=self._who,
            started=session.now(),
            choices=plan.choices,
            settings=session.settings,
            exact=exact,
            stages=[],
        )

    def _locked(
        self, todo: Sequence[Step], basis: Plan | Run, begin: Callable[[], Run], planned: StageRecord | None
    ) -> Outcome:
        session = self._session
        preflight(session, todo, basis.choices)
        self._who = identify(session.cluster)
        session.pause()
        with Lock(session, self._who) as lock:
            latest = History(session.cluster, session.namespace)
            if latest.fingerprint != self._history.fingerprint:
                other = max(latest.runs, key=lambda run: run.updated, default=None)
                raise BlockedError(
                    f"another run{f', by {other.by},' if other else ''} has been at work since this one looked at "
                    "the cluster. Try again"
                )
            run = begin()
            run.message = ""
            try:
                fresh = not lock.taken_over and time.monotonic() - self._looked_at < _FRESH_SECONDS
                code = self._conduct(run, lock, planned if fresh else None)
            except XpmigrateError as error:
                code = Exit.WAITING if isinstance(error, AwaitingGitError) else Exit.STOPPED
                run.state = "waiting" if code == Exit.WAITING else "stopped"
                run.message = f"{run.message} {error}.".strip()
                # The journal is good enough as it is, if the cluster is gone or the lock is lost.
                with contextlib.suppress(XpmigrateError):
                    session.cluster.retry_seconds = 2
                    self._journal.save(run)
        return Outcome(code, run)

    def _conduct(self, run: Run, lock: Lock, planned: StageRecord | None) -> Exit:
        while record := run.open_stage:
            if record is not planned:
                self._replanner.bring_up_to_date(run, record)
            stage = record.stage
            self._session.say("stage-started", stage.title.capitalize())
            try:
                run_stage(Work(self._session, self._journal, run, record), lock, self._who)
            except StepError as error:
                run.message = f"{run.message} The {stage.title} failed: {error}.".strip()
                self._session.say("stage-failed", str(error))
                planned = self._turn_back(run, record)
        last = run.stages[-1]
        endings: dict[str, RunState] = {"rollback": "rolled-back", "abandon": "abandoned"}
        run.state = endings.get(last.stage.kind, "done")
        self._journal.save(run)
        with contextlib.suppress(XpmigrateError):  # The next run tries again.
            self._journal.forget_old_runs()
        if any(record.incomplete for record in run.stages):
            return Exit.STOPPED
        return Exit.ROLLED_BACK if last.automatic else Exit.OK

    def _turn_back(self, run: Run, record: StageRecord) -> StageRecord:
        """Add the rollback of a failed hop to its run, or raise the reason for stopping instead."""
        session = self._session
        if record.stage.kind != "hop" or session.settings.on_failure == "stop":
            raise StopError("It was not rolled back")
        reversal = reversal_of(run, next(index for index, other in enumerate(run.stages) if other is record))
        snapshot = session.survey([(reversal.source, reversal.target)])
        plan = plan_rollback(snapshot, session.knowledge, run.choices, [reversal], automatic=True)
        if objection := self._objection(record.stage, plan):
            raise StopError(f"It was not rolled back, because {objection}")
        _set_aside(run)
        run.back_to = plan.target
        run.stages += rollback_records(plan, [reversal], automatic=True)
        return run.stages[-1]

    def _objection(self, failed: Stage, rollback: Plan) -> str | None:
        source, target = Version(failed.source), Version(failed.target)
        minor = self._session.knowledge.minor(target)
        unverified = source.minor != target.minor and (minor is None or minor.rollback.verdict == "unverified")
        insisted = self._session.settings.on_failure == "rollback"
        if rollback.route and failed.one_way:
            return "it is one-way"
        if rollback.route and unverified and not insisted:
            return "that is not known to be safe"
        if not rollback.runnable:
            return f"of {why_not(rollback)}"
        return None if insisted or self._replanner.approve(rollback) else "you said no"
