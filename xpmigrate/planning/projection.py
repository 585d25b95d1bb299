"""Applies steps to a snapshot, so that each hop is planned against what the one before leaves."""

import copy
from collections.abc import Iterable, Iterator

from xpmigrate.model import kinds, lock, steps
from xpmigrate.model.fields import Change, Path, changed, put
from xpmigrate.model.hop import Hop
from xpmigrate.model.images import Image
from xpmigrate.model.objects import Obj
from xpmigrate.model.packages import Package, is_active
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.remedies.values import helm_values

# What a revision takes over from its package, and under which name.
FOLLOWED = {
    "package": "image",
    "runtimeConfigRef": "runtimeConfigRef",
    "skipDependencyResolution": "skipDependencyResolution",
}


def _with(obj: Obj, values: dict[Path, object]) -> Obj:
    data = copy.deepcopy(obj.data)
    for path, value in values.items():
        put(data, path, value)
    return Obj(data, obj.collection, obj.origin)


def _edited(snapshot: Snapshot, edits: Iterable[steps.Edit]) -> list[Obj]:
    pairs = ((snapshot.lookup(edit.ref), edit) for edit in edits)
    return [Obj(changed(obj.data, edit.changes), obj.collection, obj.origin) for obj, edit in pairs if obj]


def apply(snapshot: Snapshot, step: steps.Step) -> Snapshot:
    match step:
        case steps.Patch():
            return snapshot.replacing(_edited(snapshot, step.items))
        case steps.Create():
            return snapshot.replacing(Obj(item.body) for item in step.items)
        case steps.Delete() if step.reason in ("orphan", "duplicate", "guard"):
            return snapshot.replacing(removed=(item.ref for item in step.items))
        case steps.Disown() if not step.inactive_only:
            accounts = filter(None, map(snapshot.lookup, step.items))
            kept = (
                (account, [owner for owner in account.owners if owner not in account.revision_owners])
                for account in accounts
            )
            return snapshot.replacing(
                _with(account, {("metadata", "ownerReferences"): owners}) for account, owners in kept
            )
        case steps.Activate() if step.phase != steps.Phase.RELEASE:
            revisions = (
                package.current for package in map(snapshot.package, step.items) if package and package.current
            )
            return snapshot.replacing(_with(revision, {("spec", "desiredState"): "Active"}) for revision in revisions)
        case steps.Migrate():
            crds = filter(None, map(snapshot.lookup, step.items))
            return snapshot.replacing(_with(crd, {("status", "storedVersions"): []}) for crd in crds)
        case steps.Wait(gate="switched"):
            return snapshot.replacing(
                _followed(package) for package in map(snapshot.package, step.items) if package and package.current
            )
        case steps.Wait(gate="healthy"):
            return snapshot.replacing(healed=(*snapshot.facts.healed, *step.items))
        case steps.TidyLock():
            return _tidied(snapshot, {ref.name for ref in step.items})
        case steps.Core():
            return snapshot.replacing(_edited(snapshot, step.edits), values=changed(helm_values(snapshot), step.items))
    return snapshot


def _followed(package: Package) -> Obj:
    assert package.current
    return _with(
        package.current, {("spec", theirs): package.obj.get("spec", ours) for ours, theirs in FOLLOWED.items()}
    )


def _tidied(snapshot: Snapshot, names: set[str]) -> Snapshot:
    entries = []
    for entry in snapshot.lock_entries:
        revision = lock.revision_of(snapshot, entry)
        if entry.get("name") not in names:
            entries.append(entry)
        elif revision and is_active(revision) and not revision.get("spec", "skipDependencyResolution"):
            entries.append({**entry, "source": Image.parse(str(revision.get("spec", "image"))).source})
    return snapshot.replacing(_with(obj, {("packages",): entries}) for obj in snapshot.all("Lock"))


def _stored_versions(hop: Hop, snapshot: Snapshot) -> Iterator[Obj]:
    for name, known in hop.knowledge.crds(hop.target).items():
        if crd := snapshot.find(kinds.CRD, name):
            stored = list(dict.fromkeys([*crd.each("status", "storedVersions"), known.storage]))
            yield _with(
                crd, {("status", "storedVersions"): [known.storage] if set(stored) & set(known.migrates) else stored}
            )


def _next_revision(hop: Hop, package: Package) -> str:
    """Going up, a name that only Crossplane can work out. Going down, the one that the package had before."""
    if hop.baseline and (before := hop.baseline.revisions.get(str(package.ref))):
        return before
    same = (
        r.name for r in package.revisions if r is not package.current and r.get("spec", "image") == package.reference
    )
    return next(same if hop.is_rollback else iter(()), f"{package.name}-on-{hop.target}")


def _reminted(hop: Hop, snapshot: Snapshot) -> Iterator[Obj]:
    for package in snapshot.packages:
        old, name = package.current, _next_revision(hop, package)
        if old is None or package.paused_by_user or name == old.name:
            continue
        new = snapshot.find(old.kind, name) or _with(old, {("metadata", "name"): name, ("metadata", "uid"): name})
        yield _with(old, {("spec", "desiredState"): "Inactive"})
        yield _with(new, {("spec", "desiredState"): "Active", ("status",): old.get("status")})
        yield _with(package.obj, {("status", "currentRevision"): name})


def account_of(revision: Obj, namespace: str) -> Obj:
    """The account that Crossplane makes for a revision whose config names none."""
    owner = {"kind": revision.kind, "name": revision.name, "uid": revision.uid, "controller": True}
    metadata = {"name": revision.name, "namespace": namespace, "ownerReferences": [owner]}
    return Obj({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})


def _new_accounts(snapshot: Snapshot) -> Iterator[Obj]:
    for package in snapshot.packages:
        revision = package.current
        if (
            revision
            and package.has_runtime
            and package.account == revision.name
            and not snapshot.find("ServiceAccount", revision.name)
        ):
            yield account_of(revision, snapshot.namespace)


def project(hop: Hop, stage_steps: Iterable[steps.Step]) -> Snapshot:
    """The cluster after a stage, once Crossplane has caught up with it."""
    snapshot = hop.snapshot.replacing(projected=True, installed=str(hop.target))
    for step in stage_steps:
        if isinstance(step, steps.Core) and step.phase == steps.Phase.CORE:
            snapshot = _across(hop, snapshot)
        snapshot = apply(snapshot, step)
    return snapshot


def _across(hop: Hop, snapshot: Snapshot) -> Snapshot:
    pruned = hop.minor.pruned_fields if hop.minor and hop.is_upgrade else ()
    for field in pruned:
        erase = Change(tuple(field.path.split(".")))
        snapshot = snapshot.replacing(
            Obj(changed(obj.data, [erase]), obj.collection, obj.origin)
            for obj in snapshot.all(*field.kinds)
            if obj.get(*erase.path)
        )
    snapshot = snapshot.replacing(_stored_versions(hop, snapshot))
    if hop.minor is None or hop.minor.remints != "yes":
        return snapshot
    # Accounts that a remedy has just caused to exist are left behind by the re-mint too.
    if snapshot.knows_all("ServiceAccount"):
        snapshot = snapshot.replacing(_new_accounts(snapshot))
    return snapshot.replacing(_reminted(hop, snapshot))
