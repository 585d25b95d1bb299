"""The only grounds on which anything is deleted. Each is asked again of the live cluster, just before the delete."""

from typing import NamedTuple

from xpmigrate.model import kinds, lock
from xpmigrate.model.diagnosis import rollout_trouble
from xpmigrate.model.names import FENCE
from xpmigrate.model.objects import Obj
from xpmigrate.model.packages import CONFIG_REF, PROVIDER_SELECTOR, TEMPLATE_DEPLOYMENT, is_active, is_runtime
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.text import listing

DELETABLE = {
    "orphan": ("ServiceAccount",),
    "duplicate": kinds.PACKAGES,
    "guard": (kinds.POLICY, kinds.POLICY_BINDING),
    "unreferenced": (kinds.DRC,),
    "replaced": ("Deployment",),
    "selector": ("Deployment",),
    "certificate": ("Secret",),
}


class Objection(NamedTuple):
    # Empty when there is simply nothing to do.
    why: str = ""
    # Whether it should pass by itself.
    passing: bool = False


def objection(reason: str, obj: Obj, snapshot: Snapshot) -> Objection | None:
    """Why `obj` must not be deleted for this reason, or None if it may be."""
    if obj.kind not in DELETABLE[reason]:
        return Objection(f"a {obj.kind} is never deleted for that reason")
    if reason == "guard":
        return None if obj.name == FENCE else Objection("it is not xpmigrate's fence")
    if reason == "certificate":
        ours = any(obj.name == f"{package.name}-tls-server" for package in snapshot.packages)
        return None if ours else Objection("it is no package's certificate")
    if reason == "duplicate":
        package = snapshot.package(obj.ref)
        return None if package and lock.original_of(snapshot, package) else Objection("it may not be a mere copy")
    if reason == "orphan":
        return _orphan(obj, snapshot)
    return _unreferenced(obj, snapshot) if reason == "unreferenced" else _deployment(reason, obj, snapshot)


def _orphan(account: Obj, snapshot: Snapshot) -> Objection | None:
    holders = snapshot.accounts.holders(account)
    if holders is None:
        return Objection("it is in use, or no longer owned by a revision")
    leaving = all(map(is_runtime, holders))
    return Objection(f"{listing(map(str, holders))} still refers to it", leaving) if holders else None


def _unreferenced(config: Obj, snapshot: Snapshot) -> Objection | None:
    packages = [
        package.obj
        for package in snapshot.packages
        if config.name in (package.config_name, package.obj.get(*CONFIG_REF))
    ]
    revisions = [revision for revision in snapshot.all(*kinds.REVISIONS) if revision.get(*CONFIG_REF) == config.name]
    if not packages and not revisions:
        return None
    return Objection(
        f"{listing(map(str, packages or revisions))} still refers to it",
        not packages and all(map(is_active, revisions)),
    )


def _deployment(reason: str, deployment: Obj, snapshot: Snapshot) -> Objection | None:
    package = snapshot.revision_packages.get(str(deployment.controller.get("name")))
    if package is None:
        return Objection("no revision controls it")
    if reason == "selector":
        return None if deployment.get(*PROVIDER_SELECTOR) == package.name else Objection()
    wanted = package.setting(*TEMPLATE_DEPLOYMENT) or package.revision_name
    if deployment.name == wanted:
        return Objection()
    successor = snapshot.find("Deployment", wanted)
    ready = successor and not rollout_trouble(successor, package.pods)
    return None if ready else Objection(f"its successor {wanted} is not ready", passing=True)
