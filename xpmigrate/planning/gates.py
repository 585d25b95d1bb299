"""The health gates, as pure questions: what stands between this snapshot and a gate?"""

from collections.abc import Iterator
from typing import NamedTuple

from xpmigrate.model import kinds, lock
from xpmigrate.model.core import POD_SPEC, Component
from xpmigrate.model.diagnosis import Trouble, package_trouble, rollout_trouble
from xpmigrate.model.fields import dig
from xpmigrate.model.journal import Baseline
from xpmigrate.model.objects import Ref
from xpmigrate.model.packages import Package, is_active
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.steps import Wait
from xpmigrate.model.versions import Version
from xpmigrate.planning.projection import FOLLOWED

_VERSION_LABEL = "app.kubernetes.io/version"
_DUPLICATE_SECONDS = 15
# Crossplane words this as it does a real duplicate, and says it of every package.
_HANDING_OVER = "waiting for old revisions to leave the Lock"
WATCHED = {
    "switched": (*kinds.PACKAGES, *kinds.REVISIONS),
    "core": (*kinds.PACKAGES, "Deployment", "Pod", "Lease"),
    "packages": (
        *kinds.PACKAGES,
        *kinds.REVISIONS,
        kinds.DRC,
        "ImageConfig",
        "ControllerConfig",
        "Deployment",
        "Pod",
        "ClusterRoleBinding",
        "Lock",
    ),
}
WATCHED["healthy"] = (*WATCHED["packages"], "Lease", kinds.XRD, kinds.MRD, "ServiceAccount", "Service")


class Obstacle(NamedTuple):
    ref: Ref
    trouble: Trouble

    def __str__(self) -> str:
        return f"{self.ref}: {self.trouble}"


def _waiting(reason: str) -> Trouble:
    return Trouble("starting", reason)


def obstacles(snapshot: Snapshot, gate: Wait, baseline: Baseline) -> list[Obstacle]:
    """Empty once the gate holds. What `baseline` lists as unhealthy is not waited for."""
    named = [package for package in map(snapshot.package, gate.items) if package]
    if gate.gate == "switched":
        return [
            Obstacle(package.ref, _waiting("waiting for its revision to follow"))
            for package in named
            if not _follows(package)
        ]
    found = list(_core(snapshot, gate)) if gate.gate in ("core", "healthy") else []
    if gate.gate == "core":
        # Unpausing clears a package's conditions only if the pause was seen, and that is how we know the new ones.
        unseen = (p for p in snapshot.packages if p.guarded and p.obj.paused and not _shows_pause(p))
        return [*found, *(Obstacle(package.ref, _waiting("waiting for its pause to be seen")) for package in unseen)]
    repeats = list(_lock(snapshot))
    passing = all(obstacle.trouble.patience is None for obstacle in repeats)
    for package in named if gate.gate == "packages" else snapshot.packages:
        if trouble := _package(snapshot, package, gate, baseline):
            handing_over = passing and trouble.cause == "lock-duplicate"
            found.append(Obstacle(package.ref, trouble._replace(reason=_HANDING_OVER) if handing_over else trouble))
    found += repeats
    found += _definitions(snapshot) if gate.gate == "healthy" else ()
    exempt = set(baseline.unhealthy)
    return [obstacle for obstacle in found if obstacle.ref not in exempt]


def _follows(package: Package) -> bool:
    revision = package.current
    return (
        package.obj.paused
        or revision is None
        or all(revision.get("spec", theirs) == package.obj.get("spec", ours) for ours, theirs in FOLLOWED.items())
    )


def _shows_pause(package: Package) -> bool:
    return package.obj.condition("Synced").get("reason") == "ReconcilePaused"


def _core(snapshot: Snapshot, gate: Wait) -> Iterator[Obstacle]:
    if snapshot.core is None:
        yield Obstacle(Ref("Deployment", "crossplane"), Trouble("gone", "the core's Deployment is gone", 30))
    for component in filter(None, (snapshot.core, snapshot.rbac_manager)):
        if trouble := _component(snapshot, component, gate):
            yield Obstacle(component.deployment.ref, trouble)


def _component(snapshot: Snapshot, component: Component, gate: Wait) -> Trouble | None:
    declared = component.declared_version
    if gate.version and declared and declared != Version(gate.version):
        return Trouble("version", f"its image is that of {declared}, not {gate.version}", 10)
    # By label, since an admission webhook may have pointed a pod's image at a mirror.
    wanted = component.deployment.get("spec", "template", "metadata", "labels", _VERSION_LABEL)
    pods = [pod for pod in component.pods if pod.labels.get(_VERSION_LABEL) == wanted]
    if trouble := rollout_trouble(component.deployment, pods):
        return trouble
    if len(pods) < len(component.pods) and any(pod.is_true("Ready") for pod in component.pods if pod not in pods):
        return _waiting("waiting for its old pod to stop")
    if not component.elects_leader:
        return None
    lease = snapshot.find("Lease", f"crossplane-leader-election-{component.role}")
    holder = str(lease.get("spec", "holderIdentity") or "").rpartition("_")[0] if lease else ""
    acquired = str(lease.get("spec", "acquireTime"))[:19] if lease else ""
    for pod in (pod for pod in pods if not pod.terminating):
        # On the host's network a pod goes by its node's name, which the old pod may have had too.
        on_host = pod.get("spec", "hostNetwork") and acquired >= str(pod.metadata.get("creationTimestamp"))[:19]
        if holder == pod.name or (
            on_host and holder.partition(".")[0] == str(pod.get("spec", "nodeName")).partition(".")[0]
        ):
            return None
    return _waiting("waiting for its new pod to take the leader Lease")


def _package(snapshot: Snapshot, package: Package, gate: Wait, baseline: Baseline) -> Trouble | None:
    if not package.obj.paused:
        if _shows_pause(package):
            return _waiting("waiting for Crossplane to see it unpaused")
        if (
            gate.reminted
            and package.revision_name
            and package.revision_name == baseline.revisions.get(str(package.ref))
        ):
            known = package_trouble(package, 2)
            return known if known and known.patience is not None else _waiting("waiting for its new revision")
    version = snapshot.core.declared_version if snapshot.core else None
    if trouble := package_trouble(package, version.minor[0] if version else 2):
        return trouble
    deployment = package.deployment
    if deployment is None or package.awaiting_activation or (package.current and package.current.paused):
        return None
    account = deployment.get(*POD_SPEC, "serviceAccountName")
    if account != package.account and not package.obj.paused:
        return _waiting(f"waiting for its pod to move to the account {package.account}")
    if package.kind == "Provider" and snapshot.rbac_manager:
        binding = snapshot.find("ClusterRoleBinding", f"crossplane:provider:{package.revision_name}:system")
        if not binding or not dig(binding.each("subjects"), f"[name={account}]"):
            return _waiting("waiting for the RBAC manager to bind its account")
    return None


def _definitions(snapshot: Snapshot) -> Iterator[Obstacle]:
    active = (mrd for mrd in snapshot.all(kinds.MRD) if mrd.get("spec", "state") == "Active")
    for definition in (*active, *snapshot.all(kinds.XRD)):
        if not definition.is_true("Established"):
            yield Obstacle(definition.ref, _waiting("waiting for it to be established"))


def _lock(snapshot: Snapshot) -> Iterator[Obstacle]:
    """When many packages hand over at once, an old entry can stay beside its successor for a minute. That passes."""
    for source, entries in lock.repeated(snapshot).items():
        revisions = filter(None, (lock.revision_of(snapshot, entry) for entry in entries))
        staying = sum(is_active(revision) or revision.paused for revision in revisions)
        twice = f"it lists {source} twice"
        lasting = Trouble("lock-duplicate", twice, _DUPLICATE_SECONDS)
        passing = Trouble("lock-duplicate", _HANDING_OVER, detail=twice)
        yield Obstacle(Ref("Lock", "lock"), lasting if staying > 1 else passing)
