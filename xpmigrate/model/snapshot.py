"""What was read, and what could not be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct, structs

from xpmigrate.model import kinds
from xpmigrate.model.accounts import Accounts
from xpmigrate.model.core import Component, Release, runs_as
from xpmigrate.model.diagnosis import Trouble, package_trouble
from xpmigrate.model.fields import Json
from xpmigrate.model.objects import Obj, Ref
from xpmigrate.model.packages import REVISION_LABEL, Package
from xpmigrate.model.versions import Version


class Gap(Struct, frozen=True):
    """Why a collection is not (all) there.

    `denied`: the cluster refused or failed. `missing`: the input shows that such objects exist, and lacks them.
    `unknown`: the input has none, and there may well be none.
    """

    collection: str
    cause: Literal["denied", "missing", "unknown"]
    why: str


class Facts(Struct, frozen=True, kw_only=True, rename="camel"):
    """Everything in a snapshot that is not an object."""

    source: Literal["cluster", "dump", "manifests"] = "cluster"
    namespace: str = "crossplane-system"
    # Given where no Deployment can tell it, as for manifests.
    installed: str | None = None
    release: Release | None = None
    # The Helm values, where they come from manifests or from a projection and not from a release record.
    values: Json | None = None
    gaps: tuple[Gap, ...] = ()
    # Whether ValidatingAdmissionPolicy is served; None where the source cannot tell.
    admission_policies: bool | None = None
    terminating_crds: tuple[str, ...] = ()
    # What an unfinished run in the journal is doing, such as "upgrade to 2.4.2".
    unfinished: str | None = None
    # Places outside Kubernetes objects, such as Terraform files, that trust an account's name.
    mentions: dict[str, tuple[str, ...]] = {}
    # Whether this is what earlier hops should leave, and not what was read; and the packages that they heal.
    projected: bool = False
    healed: tuple[Ref, ...] = ()


class Snapshot:
    def __init__(self, objects: Iterable[Obj], facts: Facts) -> None:
        self.facts = facts
        self.namespace = facts.namespace
        found: dict[str, dict[tuple[str, ...], Obj]] = defaultdict(dict)
        for obj in objects:
            found[obj.collection][obj.name, obj.namespace, obj.kind, obj.group] = obj
        self._collections = {name: [items[key] for key in sorted(items)] for name, items in sorted(found.items())}
        self._by_name: dict[str, dict[tuple[str, str], Obj]] = {}

    def __iter__(self) -> Iterator[Obj]:
        return (obj for items in self._collections.values() for obj in items)

    def all(self, *collections: str) -> list[Obj]:
        return [obj for name in collections for obj in self._collections.get(name, ())]

    def local(self, *collections: str) -> list[Obj]:
        """Those in Crossplane's namespace. A manifest may leave the namespace to whoever applies it."""
        return [obj for obj in self.all(*collections) if obj.namespace in (self.namespace, "")]

    def find(self, kind: str, name: str, namespace: str = "") -> Obj | None:
        """One object. A namespaced kind is looked up in Crossplane's namespace unless another is given."""
        if kind not in self._by_name:
            self._by_name[kind] = {(obj.name, obj.namespace): obj for obj in self.all(kind)}
        index = self._by_name[kind]
        return index.get((name, namespace or self.namespace)) or index.get((name, ""))

    def lookup(self, ref: Ref) -> Obj | None:
        return self.find(ref.kind, ref.name, ref.namespace)

    def gap(self, collection: str) -> Gap | None:
        return next((gap for gap in self.facts.gaps if gap.collection == collection), None)

    def knows_all(self, collection: str) -> bool:
        """Whether an object that is not here does not exist."""
        return self.facts.source != "manifests" and self.gap(collection) is None

    def replacing(self, changed: Iterable[Obj] = (), removed: Iterable[Ref] = (), **facts: object) -> "Snapshot":
        """A copy that shares the collections which stay the same, since those of resources can be very large."""
        new, gone = list(changed), set(removed)
        touched = {*(obj.collection for obj in new), *(ref.kind for ref in gone)}
        kept = (obj for obj in self.all(*touched) if obj.ref not in gone)
        copy = Snapshot([*kept, *new], structs.replace(self.facts, **facts))
        same = {name: items for name, items in self._collections.items() if name not in touched}
        copy._collections = dict(sorted((same | copy._collections).items()))
        return copy

    def _component(self, role: str) -> Component | None:
        deployment = next((item for item in self.local("Deployment") if runs_as(item, role)), None)
        return Component(deployment, role, self.local("Pod")) if deployment else None

    @cached_property
    def core(self) -> Component | None:
        return self._component("core")

    @cached_property
    def rbac_manager(self) -> Component | None:
        return self._component("rbac")

    @cached_property
    def version(self) -> Version | None:
        if self.facts.installed:
            return Version(self.facts.installed)
        return self.core.running_version if self.core else None

    @cached_property
    def packages(self) -> list[Package]:
        return [Package(obj, self) for obj in self.all(*kinds.PACKAGES)]

    @cached_property
    def troubles(self) -> dict[Package, Trouble]:
        """The packages that are not at work, as far as the source shows state at all."""
        if self.facts.source == "manifests" or self.version is None:
            return {}
        found = {package: package_trouble(package, self.version.minor[0]) for package in self.packages}
        return {
            package: trouble
            for package, trouble in found.items()
            if trouble
            and package.ref not in self.facts.healed
            and not (trouble.cause == "starting" and self._blind(package))
        }

    def _blind(self, package: Package) -> bool:
        """Whether a healthy package only seems to be starting, because this snapshot lacks its objects."""
        lacking = self.facts.projected or any(map(self.gap, ("Deployment", f"{package.kind}Revision")))
        return lacking and package.obj.is_true("Healthy") and package.obj.is_true("Installed")

    def troubled(self, *causes: str) -> list[Package]:
        return [package for package, trouble in self.troubles.items() if trouble.cause in causes]

    @cached_property
    def accounts(self) -> Accounts:
        return Accounts(self)

    @cached_property
    def revision_packages(self) -> dict[str, Package]:
        """The package of each revision, by the revision's name."""
        return {revision.name: package for package in self.packages for revision in package.revisions}

    @cached_property
    def _packages_by_ref(self) -> dict[Ref, Package]:
        return {package.ref: package for package in self.packages}

    def package(self, ref: Ref) -> Package | None:
        return self._packages_by_ref.get(ref)

    @cached_property
    def _owned(self) -> dict[tuple[str, str], list[Obj]]:
        index = defaultdict(list)
        for obj in self.all(*kinds.REVISIONS, "Deployment", "ServiceAccount", kinds.MRD, kinds.XRD, kinds.CRD):
            for owner in obj.owners:
                index[obj.collection, str(owner.get("uid"))].append(obj)
        return index

    def owned_by(self, owner: Obj, collection: str) -> list[Obj]:
        return self._owned.get((collection, owner.uid), [])

    @cached_property
    def pods_by_revision(self) -> dict[str, list[Obj]]:
        index = defaultdict(list)
        for pod in self.local("Pod"):
            index[pod.labels.get(REVISION_LABEL, "")].append(pod)
        return dict(index)

    def has_endpoints(self, service_name: str) -> bool:
        """Whether a package's Service selects a ready pod."""
        service = self.find("Service", service_name)
        selector = (service.get("spec", "selector") if service else None) or {}
        pods = self.pods_by_revision.get(selector.get(REVISION_LABEL, ""), [])
        return bool(selector) and any(selector.items() <= pod.labels.items() and pod.is_true("Ready") for pod in pods)

    @cached_property
    def lock_entries(self) -> list[Json]:
        lock = self.find("Lock", "lock")
        return lock.each("packages") if lock else []
