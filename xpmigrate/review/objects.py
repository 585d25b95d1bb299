"""Finds the objects that checks read, and the files that may hold some and cannot be read."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from xpmigrate.model import kinds
from xpmigrate.model.fields import Json, dig
from xpmigrate.model.objects import Obj, Origin
from xpmigrate.model.packages import CONFIG_REF, POD_ACCOUNT, TEMPLATE_ACCOUNT
from xpmigrate.review.layout import Layout, Placed, is_kustomization
from xpmigrate.review.mentions import Sought
from xpmigrate.review.tree import MANIFESTS, TEMPLATES, Document, File, Tree
from xpmigrate.sources.classify import Classifier, is_object
from xpmigrate.sources.objects import to_obj

PACKAGE = ("spec", "package")
_PACKAGING = re.compile(rb"pkg\.crossplane\.io/(?<!\.pkg\.crossplane\.io/)(v\d|\{|\$)")
_PACKAGING_KIND = re.compile(
    rb"kind[\"']?\s*[:=]\s*[\"']?(DeploymentRuntimeConfig|ControllerConfig|ImageConfig|Provider|Function|Configuration|[{$])(?![a-zA-Z])"
)
_RUNTIME_KIND = re.compile(rb"\nkind: *[\"']?DeploymentRuntimeConfig\b")
_COMPOSING = re.compile(rb"(apiextensions|secrets|ops|protection)\.crossplane\.io/")
_PROVIDER_CONFIG = re.compile(rb"\n( *\"kind\"|kind): *[\"']?(Cluster)?ProviderConfig\b")
_DECISIVE = (("metadata", "name"), PACKAGE, CONFIG_REF, TEMPLATE_ACCOUNT, POD_ACCOUNT, ("spec", "mode"))


class Declared(NamedTuple):
    obj: Obj
    placed: Placed


class _Metadata(Struct, rename="camel"):
    name: str | None = None
    namespace: str | None = None
    labels: Json | None = None
    annotations: Json | None = None
    owner_references: list[dict[str, str | bool]] | None = None


class _Template(Struct, rename="camel"):
    """The fields that checks rely on, at any depth of a Crossplane object."""

    metadata: _Metadata | None = None
    spec: "_Template | None" = None
    template: "_Template | None" = None
    deployment_template: "_Template | None" = None
    service_template: "_Template | None" = None
    service_account_template: "_Template | None" = None
    runtime_config_ref: _Metadata | None = None
    controller_config_ref: _Metadata | None = None
    service_account_name: str | None = None
    package: str | None = None
    containers: list[Json] | None = None
    subjects: list[Json] | None = None
    selector: Json | None = None


def _declares_packages(data: bytes) -> bool:
    if b"pkg.crossplane.io/" in data and _PACKAGING.search(data):
        return bool(_PACKAGING_KIND.search(data))
    return b"DeploymentRuntimeConfig" in data and bool(_RUNTIME_KIND.search(b"\n" + data))


@cache
def _holds_packages(file: File) -> bool:
    data = file.searchable
    if file.failure:
        return file.name.endswith(MANIFESTS)
    if (
        file.names_accounts
        and (file.names_crossplane or "crossplane" in file.name)
        and b"serviceAccountTemplate" in data
    ):
        return True
    # A chart's template may get its apiVersion from elsewhere.
    return (file.names_crossplane or file.names_accounts) and _declares_packages(data)


@cache
def _is_provider_config(file: File) -> bool:
    return b"ProviderConfig" in file.searchable and bool(_PROVIDER_CONFIG.search(b"\n" + file.searchable))


def is_chart_template(tree: Tree, name: str) -> bool:
    chart, inside, _ = f"/{name}".rpartition("/templates/")
    return bool(inside) and tree.get(f"{chart}/Chart.yaml".lstrip("/")) is not None


def is_read_by_terraform(tree: Tree, name: str) -> bool:
    reference = os.fsencode(name.rpartition("/")[2]) + b'"'
    return any(reference in file.data for file in tree.terraform)


def problem_of(tree: Tree, file: File) -> str:
    """Why the file's documents, if it has any, are not what a cluster gets."""
    if b"{{" in file.data and (is_chart_template(tree, file.name) or file.name.endswith(TEMPLATES)):
        return "it is a template"
    return file.problem


class Inventory:
    """The objects of one tree. Packages and their configs are always read, and the rest on demand."""

    def __init__(self, tree: Tree, layout: Layout) -> None:
        self._tree, self._layout = tree, layout
        self.declared: list[Declared] = []
        self.unreadable: dict[str, str] = {}
        self._read: set[str] = set()
        self._classifier = Classifier(())
        self._near = [file for file in layout.files if file.names_crossplane]
        self._take(filter(_holds_packages, layout.files))

    def add_compositions(self) -> None:
        """Compositions, their definitions and what is made from them, which only some hops ask about."""
        self._take(file for file in self._near if _COMPOSING.search(file.searchable))
        self._classifier = Classifier(entry.obj.data for entry in self.declared)
        groups = {str(obj.get("spec", "group")).encode() for obj, _ in self.declared if obj.kind == kinds.XRD}
        wanted = re.compile(b"|".join([b"publishConnectionDetailsTo", *(re.escape(group + b"/") for group in groups)]))
        self._take((file for file in self._layout.files if wanted.search(file.searchable)), needed=False)

    def add_activation_policies(self) -> None:
        self._take((file for file in self._near if b"ResourceActivationPolicy" in file.searchable), needed=False)

    def add_dependants(self, sought: Sought) -> None:
        """Whatever may be, or rely on, one of these accounts."""
        files = (f for f in self._layout.files if (f.names_accounts and sought.may_be_in(f)) or _is_provider_config(f))
        self._take(files, needed=False)

    def _take(self, files: Iterable[File], needed: bool = True) -> None:
        for file in files:
            if file.name in self._read:
                continue
            self._read.add(file.name)
            problem = problem_of(self._tree, file)
            for document in () if problem else file.documents:
                problem = self._take_document(document) or problem
            if problem and needed:
                self.unreadable[file.name] = problem

    def _take_document(self, document: Document) -> str:
        if is_kustomization(document.file) and not document.get("helmCharts"):
            return ""
        if isinstance(document.get("items"), list):
            fresh = (item for item in document.each("items") if not item.get("metadata", "uid"))
            return max(map(self._take_document, fresh), default="")
        if is_object(document.value) and (collection := self._classifier.collection(document.value)):
            return max((self._declare(placed, collection) for placed in self._layout.place(document)), default="")
        if _is_crossplanes(document):
            routed = list(self._layout.place(document))
            return f"the {document.get('kind')} on line {document.line()} has no name or apiVersion" if routed else ""
        if not document.get("kind") or document.get("kind") in (
            "HelmRelease",
            "Application",
            "ApplicationSet",
            "Kustomization",
        ):
            return max(self._take_values(document), default="")
        return ""

    def _take_values(self, part: Document) -> Iterator[str]:
        """Helm values may hold whole objects, as `extraObjects` does, or the makings of one."""
        value = part.value
        if part.prefix and _is_crossplanes(part) and is_object(value):
            yield self._take_document(part)
        elif isinstance(value, str):
            is_yaml = (
                "\n" in value and not part.file.endswith(".json") and part.prefix[-1:] not in (("patch",), ("run",))
            )
            if is_yaml and (_declares_packages(value.encode(errors="replace")) or "serviceAccountTemplate:" in value):
                yield f"line {part.line()} holds a package or its config as text"
        elif dig(value, *TEMPLATE_ACCOUNT[1:]):
            yield f"line {part.line(TEMPLATE_ACCOUNT[1:])} gives a template the name of a ServiceAccount"
        else:
            for child in map(part.at, value) if isinstance(value, dict) else part.each():
                yield from self._take_values(child)

    def _declare(self, placed: Placed, collection: str) -> str:
        value, where = placed.value, f"the {placed.document.get('kind')} on line {placed.document.line()}"
        if not is_object(value):
            return f"a patch leaves {where} without a name"
        decisive = str([dig(value, *path) for path in _DECISIVE])
        # Flux gives a variable one value in all files, but Terraform may give it another at each use.
        if "{{" in decisive or ("${" in decisive and is_read_by_terraform(self._tree, placed.document.file)):
            return f"{where} is a template"
        try:
            msgspec.convert(value if collection in kinds.KINDS else {"metadata": value["metadata"]}, _Template)
        except msgspec.ValidationError as error:
            return f"{where} is not valid: {error}"
        source = placed.author(TEMPLATE_ACCOUNT, PACKAGE)
        obj = to_obj(_as_applied(value, collection, placed), collection, Origin(source.file, source.line))
        self.declared.append(Declared(obj, placed))
        return ""


def _is_crossplanes(document: Document) -> bool:
    known = kinds.KINDS.get(document.text("kind"))
    group = document.text("apiVersion").rpartition("/")[0]
    return bool(
        known
        and known.group.endswith("crossplane.io")
        and (group == known.group or (known.name == kinds.DRC and document.get("spec")))
    )


def _as_applied(value: Json, collection: str, placed: Placed) -> Json:
    """Without what only a server sets, and in the namespace that it would end up in."""
    known = kinds.KINDS.get(collection)
    metadata: dict[str, Any] = {key: value["metadata"].get(key) for key in ("name", "labels", "annotations")}
    if known is None or known.namespaced:
        metadata["namespace"] = (known and placed.forced_namespace) or value["metadata"].get("namespace")
    return {**value, "metadata": metadata, "status": None}
