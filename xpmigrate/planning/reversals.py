"""Which stages of the journal a rollback takes back."""

from collections.abc import Iterator, Sequence

from xpmigrate.model.errors import BlockedError, UsageError
from xpmigrate.model.journal import Run, StageRecord
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.steps import Phase
from xpmigrate.model.versions import Version
from xpmigrate.planning.rollback import Reversal
from xpmigrate.planning.route import downgrade_route, names_a_minor, parse_version, resolve_target
from xpmigrate.planning.upgrade import installed_version


def reversal_of(run: Run, index: int) -> Reversal:
    record = run.stages[index]
    source, target = Version(record.stage.target), Version(record.stage.source)
    return Reversal(source if record.undone == "no" else target, target, record, (run.number, index))


def _has_something_to_undo(run: Run, record: StageRecord) -> bool:
    if record.stage.kind not in ("hop", "repair") or record.undone == "all":
        return False
    if run.unfinished and record is run.stages[0] and record.undone == "no":
        return True
    if record.stage.kind == "hop" and record.undone == "no":
        return bool(record.steps)
    return any(step.phase < Phase.HEALTHY and step.undo() for step in record.begun())


def _newest_first(runs: Sequence[Run]) -> Iterator[Reversal]:
    # What is unfinished comes first, even if a repair has run since.
    for run in sorted(runs, key=lambda run: (run.unfinished, run.number), reverse=True):
        yield from (
            reversal_of(run, index)
            for index, record in reversed(list(enumerate(run.stages)))
            if _has_something_to_undo(run, record)
        )


def _applies(reversal: Reversal, versions: set[Version]) -> bool:
    """Whether the cluster is where that stage left it."""
    finished = reversal.record is not None and reversal.record.state == "done"
    return bool(versions & ({reversal.source} if finished else {reversal.source, reversal.target}))


def choose_reversals(
    runs: Sequence[Run], snapshot: Snapshot, knowledge: Knowledge, to: str | None, via: Sequence[str] = ()
) -> list[Reversal]:
    installed = installed_version(snapshot)
    versions = {installed, *filter(None, [snapshot.core.declared_version if snapshot.core else None])}
    recorded = list(_newest_first(runs))
    if to is None:
        if recorded and not _applies(recorded[0], versions):
            raise BlockedError(
                f"the journal's latest stage ended on {recorded[0].source}, but the cluster runs {installed}: "
                "say where to go with --to"
            )
        return recorded[:1]
    wanted = parse_version(to)
    whole_minor = names_a_minor(to)
    if wanted.minor > max(versions).minor or (not whole_minor and wanted > max(versions)):
        raise UsageError(f"{to} is newer than the installed {installed}: use `xpmigrate upgrade`")

    def is_above(version: Version) -> bool:
        return version.minor > wanted.minor if whole_minor else version > wanted

    chosen: list[Reversal] = []
    for reversal in recorded:
        overshoots = reversal.target.minor < wanted.minor if whole_minor else reversal.target < wanted
        if not is_above(reversal.source) or overshoots or not _applies(reversal, versions):
            break
        chosen.append(reversal)
        versions = {reversal.target}
    if not is_above(left := max(versions)):
        return chosen
    target = resolve_target(knowledge, left, to)
    if len(downgrade_route(knowledge, left, target, via)) > 1:
        raise BlockedError(
            f"the journal does not reach from {left} back to {to}. Without it, go back one minor at a time"
        )
    return [*chosen, Reversal(left, target)]
