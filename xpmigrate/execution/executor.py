"""Carries out a stage: record the intent, run the step, record the result. Every step is safe to run twice."""

from collections.abc import Callable
from typing import Any

from xpmigrate.clients.transport import ApiError
from xpmigrate.execution import checkpoints, declared, deleting, editing, release, steering, waiting
from xpmigrate.execution.lock import Lock
from xpmigrate.execution.work import Work
from xpmigrate.model import steps
from xpmigrate.model.errors import StepError, StopError
from xpmigrate.model.journal import StageRecord, StepRecord
from xpmigrate.model.steps import Phase, Step

_ACTIONS: dict[type, Callable[[Work, Any], None]] = {
    steps.Checkpoint: checkpoints.checkpoint,
    steps.Restore: checkpoints.restore,
    steps.Patch: editing.patch,
    steps.Create: editing.create,
    steps.Disown: steering.disown,
    steps.Pause: steering.pause,
    steps.Unpause: steering.unpause,
    steps.Activate: steering.activate,
    steps.Nudge: steering.nudge,
    steps.TidyLock: steering.tidy_lock,
    steps.Migrate: editing.migrate,
    steps.Delete: deleting.delete,
    steps.Core: release.change_core,
    steps.Wait: waiting.wait,
}


def _is_due(record: StageRecord, step: Step) -> bool:
    """Whether a step has yet to finish, or is a guard or a last check that may have lapsed while nobody was running."""
    if not record.finished(step):
        return True
    lapses = step.phase in (Phase.GUARD, Phase.RECHECK) and not isinstance(step, steps.Checkpoint)
    return lapses and not any(begun.phase in (Phase.RELEASE, Phase.UNGUARD, Phase.GATE) for begun in record.begun())


def run_stage(work: Work, lock: Lock, who: str) -> None:
    """Raises StepError if the stage has failed, and any other error if it has only stopped."""
    session, record = work.session, work.record
    due = [step for step in work.stage.steps if _is_due(record, step)]
    record.state = work.run.state = "running"
    for step in due:
        session.pause()
        lock.check(look=True)
        work.step_id, work.resumed = step.id, step.id in record.steps
        entry = record.steps[step.id] = StepRecord("started", who, session.now())
        # This also stores the result of the step before.
        work.journal.save(work.run)
        session.say("step-started", step.description, step=step.id)
        try:
            (declared.await_declared if step.declared_by else _ACTIONS[type(step)])(work, step)
        except (StepError, ApiError) as error:
            entry.state, entry.finished, entry.error = "failed", session.now(), str(error)
            # Neither is a fault of the hop itself.
            if step.phase in (Phase.CHECKPOINT, Phase.PRUNE):
                raise StopError(f"{step.title} failed: {error}") from None
            record.state = "failed"
            raise StepError(str(error)) from None
        entry.state, entry.finished = "done", session.now()
        session.say("step-done", step.description, step=step.id)
    record.state = "done"
