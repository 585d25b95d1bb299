"""One tree, read as far as a review needs it, and each of its clusters as snapshots."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from xpmigrate.model import kinds
from xpmigrate.model.fields import Json, dig
from xpmigrate.model.findings import Unchecked
from xpmigrate.model.images import Image
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.objects import Obj, Origin, Ref
from xpmigrate.model.packages import ACCOUNT_FIELDS
from xpmigrate.model.redaction import redact_values
from xpmigrate.model.snapshot import Facts, Gap, Snapshot
from xpmigrate.review.clusters import Clusters, alternatives
from xpmigrate.review.declarations import find_installs
from xpmigrate.review.installs import Install
from xpmigrate.review.layout import Layout
from xpmigrate.review.mentions import Sought, find_mentions
from xpmigrate.review.objects import Declared, Inventory
from xpmigrate.review.patches import merged
from xpmigrate.review.settings import Settings
from xpmigrate.review.tree import Tree
from xpmigrate.sources.objects import to_obj

_ONLY_LIVE = (*kinds.REVISIONS, "Lock", "Pod", kinds.CRD)
_NO_STATE = "manifests never hold them; add a snapshot with --from"


class Variant(NamedTuple):
    snapshot: Snapshot
    declared: dict[Ref, Declared]


class Repository:
    def __init__(self, tree: Tree, settings: Settings, knowledge: Knowledge) -> None:
        self.tree, self._knowledge = tree, knowledge
        self._layout = Layout(tree)
        self.clusters = Clusters(find_installs(tree, self._layout, knowledge), settings)
        self.inventory = Inventory(tree, self._layout)
        self._mentions: dict[str, tuple[str, ...]] = {}
        self._by_cluster: dict[str, list[Declared]] = defaultdict(list)

    def accounts(self) -> set[str]:
        """The names that runtime configs give to accounts."""
        configs = [obj for obj, _ in self.inventory.declared if obj.kind in (kinds.DRC, "ControllerConfig")]
        return {str(name) for config in configs for path in ACCOUNT_FIELDS if (name := config.get(*path))}

    def read(self, sought: Sought, compositions: bool = False) -> None:
        """Read the rest of what the checks will ask about. Call it once, before `variants`."""
        if compositions:
            self.inventory.add_compositions()
        self.inventory.add_activation_policies()
        if sought.accounts:
            self.inventory.add_dependants(sought)
            self._mentions = find_mentions(self.tree, sought)
        for entry in self.inventory.declared:
            for name in self.clusters.owners(entry.placed.anchors):
                self._by_cluster[name].append(entry)

    @property
    def unreadable(self) -> dict[str, str]:
        return dict(sorted((self._layout.problems | self.inventory.unreadable).items()))

    def unchecked(self, cluster: str) -> list[Unchecked]:
        return [
            Unchecked(
                name,
                f"it may hold Crossplane objects, and {why if why.startswith('it ') else f'cannot be read: {why}'}",
                matters=True,
            )
            for name, why in self.unreadable.items()
            if cluster in self.clusters.owners((name,))
        ]

    def declared(self, cluster: str) -> list[Declared]:
        return self._by_cluster[cluster]

    def variants(self, cluster: str, namespace: str | None, live: Snapshot | None = None) -> Iterator[Variant]:
        install = self.clusters.installs[cluster]
        values = (
            redact_values(install.values, self._knowledge.values) if install and install.values is not None else None
        )
        # Trust is looked for in every cluster's files: missing one would cost an identity.
        mentions = self._mentions
        for declared in alternatives(self.declared(cluster)):
            objects = [obj for obj, _ in declared]
            objects = [*_chart_packages(install, objects), *objects]
            if live:
                snapshot = _laid_over(live, objects).replacing(
                    mentions=mentions, values=live.facts.values if values is None else values
                )
            else:
                chosen = namespace or (install and install.namespace) or Facts().namespace
                gaps = tuple(_gaps(objects, values))
                snapshot = Snapshot(
                    objects, Facts(source="manifests", namespace=chosen, values=values, mentions=mentions, gaps=gaps)
                )
            yield Variant(snapshot, {entry.obj.ref: entry for entry in declared})


def _chart_packages(install: Install | None, declared: list[Obj]) -> Iterator[Obj]:
    """The packages that the chart installs. It updates one that has the same source, instead of adding another."""
    if install is None:
        return
    sources = {Image.parse(str(obj.get("spec", "package"))).source for obj in declared if obj.kind in kinds.PACKAGES}
    origin = Origin(install.subject.file or "", lambda _: install.subject.line or 1)
    for kind in kinds.PACKAGES:
        listed = dig(install.values, kind.lower(), "packages")
        for reference in map(str, listed if isinstance(listed, list) else ()):
            if (image := Image.parse(reference)).source not in sources and image.derived_name:
                item = {
                    "apiVersion": kinds.KINDS[kind].api_version,
                    "kind": kind,
                    "metadata": {"name": image.derived_name},
                }
                yield to_obj({**item, "spec": {"package": reference}}, origin=origin)


def _gaps(objects: list[Obj], values: Json | None) -> Iterator[Gap]:
    present = {obj.collection for obj in objects}
    if not present.intersection(kinds.PACKAGES):
        yield from (Gap(name, "unknown", "the manifests declare none") for name in kinds.PACKAGES)
    yield from (Gap(name, "unknown", _NO_STATE) for name in _ONLY_LIVE)
    # Only a repository that shows its providers, and no sign of composition, is believed to have none.
    composes = "Provider" not in present or present & {"Composition", kinds.XRD, "Configuration", "Function"}
    for name in ("CompositionRevision", kinds.COMPOSITE):
        yield Gap(name, "missing" if composes else "unknown", _NO_STATE)
    if values is None:
        yield Gap(kinds.RELEASE, "unknown", "the manifests do not show all of its values")


def _laid_over(live: Snapshot, objects: list[Obj]) -> Snapshot:
    """The cluster once it has these manifests: their specs, with its own identities, owners and status."""
    changed, new = [], []
    for obj in objects:
        old = live.find(obj.collection, obj.name, obj.namespace)
        if old is None or old.kind != obj.kind:
            changed.append(obj)
            new.append(obj.ref)
        else:
            # The fields that a controller fills in on a composite are what say which revision it is on.
            spec = {} if obj.collection in kinds.KINDS else {"spec": merged(old.get("spec"), obj.get("spec"))}
            kept = {key: value for key, value in old.data.items() if key != "spec"}
            changed.append(
                Obj(
                    {**kept, **obj.data, **spec, "metadata": merged(old.metadata, obj.metadata)},
                    obj.collection,
                    obj.origin,
                )
            )
    # A package that is yet to be created has no status, and is not therefore in trouble.
    return live.replacing(changed, healed=(*live.facts.healed, *new))
