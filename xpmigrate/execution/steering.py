"""The steps that steer the package manager: pauses, nudges, activation, owner references and the Lock."""

import time
from functools import partial
from itertools import compress

from xpmigrate.execution import writes
from xpmigrate.execution.work import Work
from xpmigrate.model import kinds, lock, steps
from xpmigrate.model.errors import StepError
from xpmigrate.model.fields import Change, Json, changed, dig
from xpmigrate.model.names import NUDGE
from xpmigrate.model.objects import PAUSE_MARK, PAUSED, UNSET, Ref
from xpmigrate.model.packages import Package

_ANNOTATIONS = ("metadata", "annotations")
_STATE = ("spec", "desiredState")
# A reconcile that was under way puts an owner reference back within milliseconds.
_STAYS_AWAY_SECONDS = 0.8
_DISOWN_ROUNDS = 10
_NUDGE_SECONDS = 0.5


def _annotated(live: Json, annotations: dict[str, str | None]) -> Json:
    return changed(live, (Change((*_ANNOTATIONS, key), None, value) for key, value in annotations.items()))


def pause(work: Work, step: steps.Pause) -> None:
    def mutate(live: Json) -> Json:
        before, mark = dig(live, *_ANNOTATIONS, PAUSED), dig(live, *_ANNOTATIONS, PAUSE_MARK)
        # If someone else has paused it meanwhile, the pause is theirs, and without our mark we never lift it.
        return live if before == "true" else _annotated(live, {PAUSED: "true", PAUSE_MARK: mark or before or UNSET})

    work.session.each(lambda ref: writes.update(work.session, ref, mutate), step.items)


def unpause(work: Work, step: steps.Unpause) -> None:
    def mutate(live: Json) -> Json:
        mark = dig(live, *_ANNOTATIONS, PAUSE_MARK)
        ours = mark and dig(live, *_ANNOTATIONS, PAUSED) == "true"
        return _annotated(live, {PAUSE_MARK: None, **({PAUSED: None if mark == UNSET else mark} if ours else {})})

    work.session.each(lambda ref: writes.update(work.session, ref, mutate), step.items)


def _current_revision(work: Work, package: Ref) -> Ref | None:
    name = dig(work.cluster.get(package), "status", "currentRevision")
    return Ref(f"{package.kind}Revision", name) if name else None


def nudge(work: Work, step: steps.Nudge) -> None:
    revisions = list(filter(None, work.session.each(partial(_current_revision, work), step.items)))

    def annotate(value: str | None) -> None:
        mutate = partial(_annotated, annotations={NUDGE: value})
        work.session.each(lambda revision: writes.update(work.session, revision, mutate), revisions)

    annotate("true")
    # The removal prompts a second look, by when Crossplane's cache is sure to have the edit before it.
    time.sleep(_NUDGE_SECONDS)
    annotate(None)


def activate(work: Work, step: steps.Activate) -> None:
    waiting = list(step.items)
    for _ in work.session.poll(work.session.settings.timeout, 0.2):
        snapshot = work.session.read((*kinds.PACKAGES, *kinds.REVISIONS))
        waiting = [ref for ref in waiting if not _try_to_activate(work, snapshot.package(ref))]
        if not waiting:
            return
    raise StepError(f"{waiting[0]} got no revision to activate")


def _try_to_activate(work: Work, package: Package | None) -> bool:
    """False while Crossplane has yet to say which revision is current."""

    def set_state(revision: Ref, state: str) -> None:
        writes.update(work.session, revision, partial(changed, changes=[Change(_STATE, None, state)]))

    if package is None or package.obj.paused:
        return True
    # Unpausing clears the conditions, so once they are back, the current revision is this core's.
    if package.current is None or package.obj.condition("Synced") or not package.obj.condition("Installed"):
        return False
    # One that was never activated is never deactivated either, and would keep its place in the Lock.
    for revision in package.revisions:
        if revision is not package.current and not revision.get(*_STATE):
            set_state(revision.ref, "Inactive")
    set_state(package.current.ref, "Active")
    return True


def disown(work: Work, step: steps.Disown) -> None:
    def is_foreign(owner: Json) -> bool:
        if owner.get("kind") not in kinds.REVISIONS:
            return True
        return step.inactive_only and dig(work.cluster.get(Ref(owner["kind"], owner["name"])), *_STATE) == "Active"

    def strip(ref: Ref) -> bool:
        """Whether there was anything to remove."""
        found = False

        def mutate(live: Json) -> Json:
            nonlocal found
            owners = dig(live, "metadata", "ownerReferences") or []
            kept = list(filter(is_foreign, owners))
            found |= kept != owners
            return (
                changed(live, [Change(("metadata", "ownerReferences"), None, kept or None)]) if kept != owners else live
            )

        writes.update(work.session, ref, mutate)
        return found

    work.session.each(strip, step.items)
    if step.inactive_only:
        return
    for _ in range(_DISOWN_ROUNDS):
        work.session.pause(_STAYS_AWAY_SECONDS)
        if not (back := list(compress(step.items, work.session.each(strip, step.items)))):
            return
    raise StepError(f"Crossplane keeps taking {back[0]} back: some runtime config still pins it")


def tidy_lock(work: Work, step: steps.TidyLock) -> None:
    names = {ref.name for ref in step.items}

    def mutate(live: Json) -> Json:
        snapshot = work.session.read((*kinds.PACKAGES, *kinds.REVISIONS))
        entries = live.get("packages") or []
        kept = [entry for entry in entries if entry.get("name") not in names or not lock.is_stale(snapshot, entry)]
        return {**live, "packages": kept} if entries else live

    writes.update(work.session, Ref("Lock", "lock"), mutate)
