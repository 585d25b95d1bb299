"""The one step that deletes."""

from xpmigrate.execution import writes
from xpmigrate.execution.checkpoints import deleted_key
from xpmigrate.execution.work import Work
from xpmigrate.model import kinds
from xpmigrate.model.errors import StepError
from xpmigrate.model.fields import Json
from xpmigrate.model.objects import Ref
from xpmigrate.model.steps import Delete
from xpmigrate.model.text import listing
from xpmigrate.planning.deletions import objection
from xpmigrate.sources.objects import to_obj

_RUNTIMES = (*kinds.PACKAGES, *kinds.REVISIONS, kinds.DRC, "ImageConfig", "ControllerConfig", "Deployment", "Pod")
_EVIDENCE = {
    "guard": (),
    "orphan": (*_RUNTIMES, *kinds.WORKLOADS, *kinds.BINDINGS),
    "duplicate": (*kinds.PACKAGES, *kinds.REVISIONS, kinds.MRD, kinds.XRD),
}
# A pod's default grace period, and as much again.
_PATIENCE_SECONDS = 60


def _saved(work: Work, step: Delete) -> list[Json]:
    """The objects as they were when the step first ran. Only those UIDs are ever deleted, however often it runs."""
    saved: list[Json] | None = work.recall(deleted_key(step)) if work.resumed and step.reason != "guard" else None
    if saved is None:
        found = zip(step.items, work.session.each(lambda target: work.cluster.get(target.ref), step.items), strict=True)
        saved = [live for target, live in found if live and target.uid in ("", live["metadata"]["uid"])]
        if step.reason != "guard":
            work.keep(deleted_key(step), saved)
    return saved


def delete(work: Work, step: Delete) -> None:
    uids = {to_obj(item).ref: str(item["metadata"]["uid"]) for item in _saved(work, step)}
    patience = (
        work.session.settings.timeout
        if step.reason == "replaced"
        else min(_PATIENCE_SECONDS, work.session.settings.timeout)
    )
    waiting: dict[Ref, str] = {}
    kept: dict[Ref, str] = {}
    for _ in work.session.poll(patience, 0.5):
        snapshot = work.session.read(_EVIDENCE.get(step.reason, _RUNTIMES))

        def delete_one(ref: Ref) -> str | None:
            """Why it has to wait, if it does."""
            live = work.cluster.get(ref)
            if live is None or live["metadata"]["uid"] != uids[ref]:
                return None
            refusal = objection(step.reason, to_obj(live), snapshot)  # noqa: B023
            if refusal is None:
                writes.delete(work.session, ref, uids[ref])
            elif refusal.passing:
                return refusal.why
            elif refusal.why:
                kept[ref] = refusal.why
            return None

        refs = list(waiting or uids)
        # The binding goes before its policy, so guards are deleted in order.
        reasons = list(map(delete_one, refs)) if step.reason == "guard" else work.session.each(delete_one, refs)
        waiting = {ref: why for ref, why in zip(refs, reasons, strict=True) if why}
        if not waiting:
            break
        work.session.say(
            "waiting", step.title, step=step.id, waiting_for={str(ref): why for ref, why in waiting.items()}
        )
    for ref, why in waiting.items() if step.reason == "replaced" else ():
        raise StepError(f"{ref} cannot be deleted: {why}")
    kept |= waiting
    for why in sorted(set(kept.values())):
        work.notice(f"Not deleted: {listing(sorted(str(ref) for ref in kept if kept[ref] == why), 10)} ({why}).")
