"""Snapshots saved by `xpmigrate snapshot`, and dumps made with `kubectl get -o json` or `-o yaml`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from xpmigrate.model import kinds
from xpmigrate.model.core import the_core
from xpmigrate.model.errors import XpmigrateError
from xpmigrate.model.fields import Json, dig
from xpmigrate.model.snapshot import Facts, Gap, Snapshot
from xpmigrate.sources.classify import Classifier, is_object
from xpmigrate.sources.files import decode
from xpmigrate.sources.objects import to_obj
from xpmigrate.sources.yamltext import compose, value_of

FORMAT_VERSION = 1
_KIND = "XpmigrateSnapshot"


class _File(msgspec.Struct, rename="camel"):
    kind: str
    format_version: int
    facts: Facts
    collections: dict[str, list[Json]]


def encode_snapshot(snapshot: Snapshot) -> bytes:
    collections: dict[str, list[Json]] = {}
    for obj in snapshot:
        collections.setdefault(obj.collection, []).append(obj.data)
    document = _File(_KIND, FORMAT_VERSION, snapshot.facts, collections)
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"


def parse_documents(text: str, name: str) -> list[Any]:
    """JSON values one after another, as appending dumps leaves them, or YAML documents."""
    if not name.removesuffix(".gz").endswith(".json") and not text.lstrip().startswith("{"):
        return [value_of(node, name) for node in compose(text, name)]
    decoder, documents, position = json.JSONDecoder(), [], 0
    try:
        while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise XpmigrateError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise XpmigrateError(f"{name}: its JSON is nested too deeply, or has a number that is too long") from None
    return documents


def items_of(documents: Iterable[Any]) -> Iterator[Any]:
    for document in documents:
        items = document if isinstance(document, list) else dig(document, "items")
        yield from items if isinstance(items, list) else [document]


def cluster_state(data: bytes, name: str) -> list[Any] | None:
    """The documents, if they came out of a cluster. None for manifests, which are yet to go into one."""
    if b"uid" not in data and _KIND.encode() not in data and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None
    try:
        documents = parse_documents(decode(data, name), name)
    except XpmigrateError:
        # A template cannot be parsed either, and a review lists it.
        if b"{{" in data and b"resourceVersion" not in data and _KIND.encode() not in data:
            return None
        raise
    is_live = any(dig(item, "kind") == _KIND or dig(item, "metadata", "uid") for item in items_of(documents))
    return documents if is_live else None


def to_snapshot(files: dict[str, list[Any]], namespace: str | None = None) -> Snapshot:
    """One snapshot from the documents of several files. Of two copies of an object, the later wins."""
    saved = [
        _decode(item, name) for name, documents in files.items() for item in documents if dig(item, "kind") == _KIND
    ]
    loose = [item for documents in files.values() for item in items_of(documents) if is_object(item)]
    classifier = Classifier(loose)
    objects = [to_obj(item, name) for file in saved for name, items in file.collections.items() for item in items]
    objects += [to_obj(item, collection) for item in loose if (collection := classifier.collection(item))]
    if saved:
        return Snapshot(objects, saved[-1].facts)
    core = the_core([obj for obj in objects if obj.collection == "Deployment"], namespace)
    facts = Facts(source="dump", namespace=core.namespace if core else namespace or Facts().namespace)
    snapshot = Snapshot(objects, facts)
    terminating = (crd for crd in snapshot.all(kinds.CRD) if crd.terminating)
    dying = tuple(crd.name for crd in terminating if kinds.is_crossplanes(crd.each("spec", "names", "categories")))
    return snapshot.replacing(gaps=tuple(_gaps(snapshot)), terminating_crds=dying)


def _decode(document: Json, name: str) -> _File:
    if (version := document.get("formatVersion")) != FORMAT_VERSION:
        raise XpmigrateError(
            f"{name} is a snapshot of format {version}, which this xpmigrate does not read: upgrade it"
        )
    try:
        file = msgspec.convert(document, _File)
    except msgspec.ValidationError as error:
        raise XpmigrateError(f"{name} is a damaged snapshot: {error}") from None
    if not all(is_object(item) for items in file.collections.values() for item in items):
        raise XpmigrateError(f"{name} is a damaged snapshot: an object in it has no kind or name")
    return file


def _gaps(snapshot: Snapshot) -> Iterator[Gap]:
    """A dump does not say which kinds were asked for, so what is there has to show what is lacking."""
    yield Gap(kinds.RELEASE, "unknown", "a dump has no Helm release record")
    certain = _must_exist(snapshot)
    for collection in kinds.COLLECTIONS:
        if collection in (kinds.RELEASE, "Secret", "ConfigMap", "Lease") or snapshot.all(collection):
            continue
        if collection in certain:
            yield Gap(collection, "missing", "the dump has none, though its other objects show that there are some")
        elif not _cannot_exist(snapshot, collection):
            yield Gap(collection, "unknown", "the dump has none")


def _must_exist(snapshot: Snapshot) -> set[str]:
    certain = {"Deployment", "Pod", "ServiceAccount", "ClusterRoleBinding", kinds.DRC, kinds.CRD}
    certain |= {str(owner.get("kind")) for obj in snapshot for owner in obj.owners}
    certain |= {str(entry.get("kind") or entry.get("type")) for entry in snapshot.lock_entries}
    for package in snapshot.packages:
        certain |= {"Lock", f"{package.kind}Revision"} if package.revision_name else set()
        certain |= {"ImageConfig"} if package.obj.get("status", "appliedImageConfigRefs") else set()
        certain |= {"ControllerConfig"} if package.obj.get("spec", "controllerConfigRef") else set()
    if not snapshot.all(*kinds.PACKAGES, "Lock"):
        certain.update(kinds.PACKAGES)
    if not _cannot_exist(snapshot, kinds.COMPOSITE):
        certain |= {kinds.XRD, "Composition", "CompositionRevision"}
    return certain | ({"CompositionRevision"} if snapshot.all("Composition") else set())


def _cannot_exist(snapshot: Snapshot, collection: str) -> bool:
    """Whether the dump's CRDs rule such objects out. They can only if the core's own are among them."""
    if not snapshot.find(kinds.CRD, kinds.KINDS["Provider"].resource) or not snapshot.find(
        kinds.CRD, kinds.KINDS[kinds.XRD].resource
    ):
        return False
    crds = snapshot.all(kinds.CRD)
    if collection in (kinds.COMPOSITE, kinds.CLAIM, kinds.MANAGED):
        defined = any(collection in crd.each("spec", "names", "categories") for crd in crds)
        return not defined and not (collection == kinds.COMPOSITE and snapshot.all(kinds.XRD, collection))
    if collection in (kinds.XRD, "Composition", "CompositionRevision"):
        return _cannot_exist(snapshot, kinds.COMPOSITE)
    kind = kinds.KINDS.get(collection)
    return bool(kind and kind.group.endswith("crossplane.io") and not snapshot.find(kinds.CRD, kind.resource))
