"""Reads a live cluster into a snapshot. Sends only GET requests."""

from collections.abc import Callable, Iterable
from functools import partial

from xpmigrate.clients import releases
from xpmigrate.clients.cluster import Cluster, Form, Served
from xpmigrate.clients.retrying import in_parallel
from xpmigrate.clients.transport import PARALLEL, ApiError
from xpmigrate.model import kinds
from xpmigrate.model.core import Release
from xpmigrate.model.errors import XpmigrateError
from xpmigrate.model.fields import Json, dig
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.names import FENCE, RUN_LABEL, UNFINISHED
from xpmigrate.model.objects import Obj, Ref
from xpmigrate.model.ownership import manager_of
from xpmigrate.model.packages import Package
from xpmigrate.model.redaction import redact_values
from xpmigrate.model.snapshot import Facts, Gap, Snapshot
from xpmigrate.model.text import shorten
from xpmigrate.sources.objects import to_obj

ALWAYS = (
    *kinds.PACKAGES, *kinds.REVISIONS, *kinds.WORKLOADS, *kinds.BINDINGS, kinds.DRC, kinds.XRD, kinds.MRD,
    "ControllerConfig", "ImageConfig", "Lock", "Pod", "ServiceAccount", "Service", kinds.PROVIDER_CONFIG,
)  # fmt: skip
# Checks care about no other managed resources, and there can be tens of thousands.
_NOTABLE_MANAGED = (b'"deletionTimestamp"', b'"publishConnectionDetailsTo":')
_NOTABLE_BINDING = (b'"ServiceAccount"', b"system:serviceaccount:")
# A provider's CRDs all use the same webhook, so a few of them tell.
_WEBHOOK_SAMPLE = 3

Read = tuple[str, Callable[[], Iterable[Json]]]


def served_as(cluster: Cluster, collection: str) -> list[Served]:
    """The kinds that make up a collection which spans many."""

    def belongs(served: Served) -> bool:
        if collection == kinds.V2_ONLY:
            return served.kind.group in kinds.V2_ONLY_GROUPS
        if collection == kinds.PROVIDER_CONFIG:
            return served.kind.name in kinds.PROVIDER_CONFIG_KINDS
        return collection in served.categories

    return list(filter(belongs, cluster.served.values()))


def list_any_version(
    cluster: Cluster, served: Served, form: Form = "full", having: tuple[bytes, ...] = (), cached: bool = False
) -> list[Json]:
    """List a provider's kind. While its conversion webhook is down, only the stored version can be read."""
    for version in served.versions:
        try:
            return cluster.list(served.kind._replace(version=version), form=form, having=having, cached=cached).items
        except ApiError as error:
            if error.status == 404:
                return []
            if error.status < 500 or version == served.versions[-1]:
                raise
    return []


class Reader:
    """Builds up one snapshot. What to read next often depends on what was read so far."""

    def __init__(self, cluster: Cluster, knowledge: Knowledge, core: Obj) -> None:
        self._cluster, self._knowledge, self._core = cluster, knowledge, core
        self._namespace = core.namespace
        self._objects: list[Obj] = []
        self._gaps: dict[str, Gap] = {}
        self._asked: set[str] = set()
        self._release: Release | None = None
        self._unfinished: str | None = None

    def read(self, collections: Iterable[str] = ALWAYS) -> Snapshot:
        """The snapshot, after reading those of `collections` that have not been read yet."""
        fresh = [name for name in dict.fromkeys(collections) if name not in self._asked]
        self._asked.update(fresh)
        self._run(read for name in fresh for read in self._reads(name))
        return self._snapshot()

    def read_for_planning(self) -> Snapshot:
        """All that any plan needs, including a closer look at whatever is broken."""
        self._asked.update(ALWAYS)
        basics = [read for name in ALWAYS for read in self._reads(name)]
        fence = [(name, partial(self._get, Ref(name, FENCE))) for name in (kinds.POLICY, kinds.POLICY_BINDING)]
        self._run([*basics, *fence, (kinds.RELEASE, self._read_release), ("ConfigMap", self._read_journal)])
        snapshot = self._snapshot()
        closer = [read for package in snapshot.troubles for read in self._closer_look(snapshot, package)]
        closer += [read for package in snapshot.packages for read in self._webhooks(snapshot, package)]
        closer += self._inactive_definitions(snapshot)
        if self._release:
            closer.append(("Secret", partial(self._certificates, snapshot)))
        self._run(closer)
        return self._snapshot()

    def _snapshot(self) -> Snapshot:
        terminating = (served for served in self._cluster.served.values() if served.terminating)
        dying = (served.kind.resource for served in terminating if kinds.is_crossplanes(served.categories))
        facts = Facts(
            namespace=self._namespace,
            release=self._release,
            gaps=tuple(self._gaps[name] for name in sorted(self._gaps)),
            admission_policies=self._cluster.kind(kinds.POLICY) == kinds.KINDS[kinds.POLICY],
            terminating_crds=tuple(sorted(dying)),
            unfinished=self._unfinished,
        )
        return Snapshot(self._objects, facts)

    def _run(self, reads: Iterable[Read]) -> None:
        def attempt(read: Read) -> list[Obj] | Gap:
            try:
                return [to_obj(item, read[0]) for item in read[1]()]
            except ApiError as error:
                return Gap(read[0], "denied", shorten(str(error)))

        for result in in_parallel(attempt, reads, PARALLEL):
            if isinstance(result, Gap):
                self._gaps.setdefault(result.collection, result)
            else:
                self._objects += result

    def _reads(self, collection: str) -> list[Read]:
        if collection == kinds.RELEASE:
            return []
        if collection == kinds.CRD:
            names = {crd.name for minor in self._knowledge.minors.values() for crd in minor.crds}
            return [(collection, partial(self._get, Ref(collection, name))) for name in sorted(names)]
        if collection in (*kinds.CATEGORIES, kinds.V2_ONLY):
            read = partial(list_any_version, self._cluster)
            if collection == kinds.MANAGED:
                # There are hundreds of kinds. Pending deletes, where a lag could cost data, are read separately.
                read = partial(read, having=_NOTABLE_MANAGED, cached=True)
            return [(collection, partial(read, entry)) for entry in served_as(self._cluster, collection)]
        kind = self._cluster.kind(collection)
        if kind is None:
            return []
        # A binding in any namespace can name an account in ours.
        namespace, having = ("", _NOTABLE_BINDING) if collection in kinds.BINDINGS else (self._namespace, ())
        form: Form = "table" if collection == kinds.MRD else "full"
        return [(collection, lambda: self._cluster.list(kind, namespace, form, having=having).items)]

    def _get(self, ref: Ref) -> list[Json]:
        found = self._cluster.get(ref) if self._cluster.kind(ref.kind) else None
        return [found] if found else []

    def _read_release(self) -> list[Json]:
        name = self._core.annotations.get("meta.helm.sh/release-name")
        manager = manager_of(self._core)
        if not name or (manager and manager.tool == "argo"):
            return []
        namespace = self._core.annotations.get("meta.helm.sh/release-namespace", self._namespace)
        try:
            newest = releases.history(self._cluster, namespace, name, newest_only=True)
        except ApiError:
            raise
        except XpmigrateError as error:
            raise ApiError(422, str(error)) from None
        for revision in newest:
            values = redact_values(revision.values, self._knowledge.values)
            subcharts = bool(dig(revision.record, "chart", "metadata", "dependencies"))
            self._release = Release(
                name, revision.chart, revision.version, revision.app_version, revision.status, values, subcharts
            )
        return []

    def _read_journal(self) -> list[Json]:
        runs = self._cluster.list(kinds.KINDS["ConfigMap"], self._namespace, "metadata", RUN_LABEL).items
        self._unfinished = next(filter(None, (dig(run, "metadata", "annotations", UNFINISHED) for run in runs)), None)
        return []

    def _certificates(self, snapshot: Snapshot) -> list[Json]:
        """The TLS Secrets, but only of packages that complain of them: listing would bring every credential."""
        ailing = [package for package, trouble in snapshot.troubles.items() if trouble.cause in ("tls", "crash")]
        names = [f"{package.name}-tls-server" for package in ailing]
        refs = (Ref("Secret", name, self._namespace) for name in (["crossplane-root-ca", *names] if names else ()))
        return [secret for ref in refs for secret in self._get(ref)]

    def _served(self, package: Package) -> list[Served]:
        return [self._cluster.served[name] for name in sorted(package.definitions) if name in self._cluster.served]

    def _crds(self, names: Iterable[str]) -> list[Read]:
        return [(kinds.CRD, partial(self._get, Ref(kinds.CRD, name))) for name in names]

    def _closer_look(self, snapshot: Snapshot, package: Package) -> list[Read]:
        reads: list[Read] = []
        if snapshot.troubles[package].cause == "crd-control":
            # Where an MRD exists it is the object that revisions own, and it has been read already.
            reads += self._crds(name for name in sorted(package.definitions) if not snapshot.find(kinds.MRD, name))
            reads += self._reads("Composition") if package.kind == "Configuration" else []
        if not package.is_up:
            managed = (entry for entry in self._served(package) if kinds.MANAGED in entry.categories)
            read = partial(list_any_version, self._cluster, having=_NOTABLE_MANAGED)
            reads += [(kinds.MANAGED, partial(read, entry)) for entry in managed]
        return reads

    def _webhooks(self, snapshot: Snapshot, package: Package) -> list[Read]:
        if package.kind != "Provider" or snapshot.has_endpoints(package.name):
            return []
        converted = [entry.kind.resource for entry in self._served(package) if len(entry.versions) > 1]
        return self._crds(converted[:_WEBHOOK_SAMPLE])

    def _inactive_definitions(self, snapshot: Snapshot) -> list[Read]:
        """One object of each kind whose MRD is not active, and the CRD of each MRD that is not established."""
        names = (mrd.name for mrd in snapshot.all(kinds.MRD) if mrd.get("spec", "state") != "Active")
        served = (self._cluster.served[name] for name in names if name in self._cluster.served)

        def sample(entry: Served) -> list[Json]:
            return list_any_version(self._cluster, entry, "metadata")[:1]

        active = (mrd for mrd in snapshot.all(kinds.MRD) if mrd.get("spec", "state") == "Active")
        refused = (mrd.name for mrd in active if not mrd.is_true("Established"))
        return [*((kinds.MANAGED, partial(sample, entry)) for entry in served), *self._crds(refused)]
