"""Plans a rollback. It is built from the journal and a fresh snapshot, and undoes the remedies last."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xpmigrate.model.findings import Finding, Unchecked
from xpmigrate.model.hop import Hop
from xpmigrate.model.journal import StageRecord
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.objects import Obj, Ref
from xpmigrate.model.plan import Choices, Plan, Stage
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.steps import Delete, Phase, Restore, Step
from xpmigrate.model.versions import Version
from xpmigrate.planning.assess import validate
from xpmigrate.planning.downgrade import begun_core, downgrade
from xpmigrate.planning.merging import merge
from xpmigrate.planning.projection import account_of, project
from xpmigrate.planning.stages import CHECKPOINT, final_gate, numbered, pruning, restarts
from xpmigrate.planning.upgrade import assemble, installed_version
from xpmigrate.remedies.guards import lift

_RESTORE_ACCOUNTS = Restore(
    id="restore-accounts",
    phase=Phase.CREATE,
    title="Recreate pruned accounts",
    why="They come back without owners, and with new UIDs.",
    what="accounts",
)


class Reversal(NamedTuple):
    """One stage to take back. Without a record, it is a plain downgrade."""

    source: Version
    target: Version
    record: StageRecord | None = None
    # The run's number and the stage's index in it.
    place: tuple[int, int] | None = None


def _changes_core(snapshot: Snapshot, reversal: Reversal) -> bool:
    """Whether the core has left the older version, by our step or by an early merge, or Helm is part-way there."""
    if reversal.record is None or snapshot.version != reversal.target:
        return True
    if snapshot.facts.projected:
        return False
    core, release = begun_core(reversal.record), snapshot.facts.release
    helm_began = core and release and (release.status != "deployed" or release.version == core.version)
    return bool(helm_began or (snapshot.core and snapshot.core.declared_version != reversal.target))


def _undone_remedies(record: StageRecord, automatic: bool) -> list[Step]:
    if automatic and any(step.phase == Phase.HEALTHY and record.finished(step) for step in record.stage.steps):
        return []
    undos = [undo for step in reversed(record.begun()) if step.phase < Phase.HEALTHY and (undo := step.undo())]
    followers = [step for step in record.stage.steps if step.phase == Phase.FOLLOW_EDIT]
    edited = any(step.phase == Phase.EDIT for step in undos)
    return [
        *(step for step in undos if step.phase >= Phase.EDIT),
        *(step.but(id=f"again-{step.local_id}") for step in followers if edited),
        *(step for step in undos if step.phase < Phase.EDIT),
    ]


def _restored_accounts(record: StageRecord) -> list[Step]:
    """Those that the stage pruned, and that were in use before it."""
    prunes = (step for step in record.begun() if isinstance(step, Delete) and step.reason == "orphan")
    in_use = record.baseline.accounts if record.baseline else ()
    accounts = tuple(name for step in prunes for name in step.names() if name in in_use)
    return [_RESTORE_ACCOUNTS.but(accounts=accounts)] if accounts else []


def _reverse(
    hop: Hop, record: StageRecord | None, automatic: bool
) -> tuple[list[Step], list[Finding], list[Unchecked]]:
    steps, findings, unchecked = downgrade(hop, record) if hop.is_rollback else ([], [], [])
    if record is None:
        return [*steps, final_gate(hop)], findings, unchecked
    undos = _undone_remedies(record, automatic)
    if hop.is_rollback and undos:
        why = "Remedies are undone only on a healthy older version."
        steps.append(final_gate(hop).but(id="downgraded", why=why, settle=False))
    elif not hop.is_rollback and record.undone == "no" and any(step.phase == Phase.GUARD for step in record.begun()):
        steps = merge(lift(hop.snapshot, Phase.UNGUARD))
    return [*_restored_accounts(record), *steps, *undos, final_gate(hop)], findings, unchecked


def plan_rollback(
    snapshot: Snapshot, knowledge: Knowledge, choices: Choices, reversals: Sequence[Reversal], automatic: bool = False
) -> Plan:
    """Every stage is checked before any is undone."""
    validate(choices, knowledge)
    first, stages, findings, unchecked = snapshot, [], list[Finding](), list[Unchecked]()
    for number, reversal in enumerate(reversals):
        source = reversal.source if _changes_core(snapshot, reversal) else reversal.target
        hop = Hop(snapshot, knowledge, choices, source, reversal.target)
        hop.baseline = reversal.record.baseline if reversal.record else None
        steps, found, unread = _reverse(hop, reversal.record, automatic)
        snapshot = project(hop, steps)
        snapshot = snapshot.replacing(_passed_through(hop, snapshot))
        orphans, prune = pruning(hop, snapshot.replacing(removed=_not_ours_to_prune(hop, snapshot), unfinished=None))
        prefix = f"back-to-{hop.target}{f'-{number + 1}' if number else ''}"
        named, found = numbered(prefix, [CHECKPOINT, *steps, *prune], [*found, *orphans])
        stages.append(Stage("rollback", str(source), str(hop.target), named, None, restarts(hop, steps)))
        findings += found
        unchecked += unread
    pairs = [(Version(stage.source), Version(stage.target)) for stage in stages] or [(installed_version(first),) * 2]
    return assemble("rollback", first, choices, pairs, stages, findings, unchecked)


def _passed_through(hop: Hop, after: Snapshot) -> Iterator[Obj]:
    """The accounts that packages get between their old revision's return and that of their pin."""
    for package in after.packages:
        before, revision = hop.snapshot.package(package.ref), package.current
        if before and revision and before.account == before.revision_name and package.account != revision.name:
            yield account_of(revision, after.namespace)


def _not_ours_to_prune(hop: Hop, snapshot: Snapshot) -> list[Ref]:
    """A rollback prunes only accounts named after revisions, and none that was in use before the hop."""
    before = hop.baseline.accounts if hop.baseline else ()
    return [
        account.ref
        for account in snapshot.local("ServiceAccount")
        if account.name not in snapshot.revision_packages or account.name in before
    ]
