"""Whether a fresh plan does only what an approved one did, and if not, what has changed."""

import json
from collections.abc import Iterable, Iterator

import msgspec

from xpmigrate.model.fields import Change, Json, dig, dotted
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.steps import Checkpoint, Core, Delete, Patch, Phase, Step, Unpause, Wait


def _writes(steps: Iterable[Step]) -> dict[bytes, str]:
    """Each write to each object, with a description. Waits and pruning follow the cluster's state, and may differ."""
    writes = {}
    for step in steps:
        if isinstance(step, Wait | Checkpoint) or step.phase == Phase.PRUNE:
            continue
        # Which batch a package is in follows from its health.
        bare = step.but(id=step.id.partition(":")[0], title="", why="") if isinstance(step, Unpause) else step
        items = () if isinstance(step, Core) else getattr(step, "items", ())
        for part in [bare.but(items=(item,)) for item in items] or [bare]:
            what = part.but(title=step.title).description
            writes[msgspec.json.encode(part.but(id=part.id.partition(":")[0]), order="sorted")] = what
    return writes


def additions(fresh: Iterable[Step], approved: Iterable[Step]) -> list[str]:
    """What `fresh` writes and `approved` does not."""
    known = _writes(approved)
    return [what for key, what in _writes(fresh).items() if key not in known]


def _edited(step: Step, snapshot: Snapshot) -> Iterator[tuple[str, Json, tuple[Change, ...]]]:
    """The name of each thing that a step edits, its contents now, and the changes."""
    if isinstance(step, Patch):
        for edit in step.items:
            obj = snapshot.lookup(edit.ref)
            yield str(edit.ref), obj.data if obj else {}, edit.changes
    elif isinstance(step, Core) and (release := snapshot.facts.release):
        yield "the Helm values", release.values, step.items


def moved_fields(approved: Iterable[Step], snapshot: Snapshot) -> Iterator[str]:
    """The fields that the approved steps edit, and that no longer have the value which they were planned against."""
    touched = set()
    for name, data, changes in (place for step in approved for place in _edited(step, snapshot)):
        for change in (change for change in changes if not change.scaffold and (name, change.path) not in touched):
            touched.add((name, change.path))
            if (actual := dig(data, *change.path)) != change.old:
                yield f"{dotted(change.path)} of {name} was {json.dumps(change.old)}, and is now {json.dumps(actual)}"


def pruning_only(fresh: Iterable[Step], approved: Iterable[Step]) -> tuple[Step, ...]:
    """`fresh`, pruning no account that `approved` did not name."""
    named = {item for step in approved if isinstance(step, Delete) and step.phase == Phase.PRUNE for item in step.items}
    narrowed = (
        step.but(items=tuple(item for item in step.items if item in named))
        if isinstance(step, Delete) and step.phase == Phase.PRUNE
        else step
        for step in fresh
    )
    return tuple(step for step in narrowed if not isinstance(step, Delete) or step.items)
