"""Turns the remedies for pins and unqualified packages into edits of files, or into instructions."""

import codecs
import copy
import difflib
import os
import pathlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from xpmigrate.model import kinds
from xpmigrate.model.accounts import Pin
from xpmigrate.model.fields import Json, Path, changed, dig, put
from xpmigrate.model.findings import Finding
from xpmigrate.model.hop import Hop
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.packages import POD_ACCOUNT, TEMPLATE_ACCOUNT
from xpmigrate.model.plan import Choices, Remedy
from xpmigrate.model.redaction import restore
from xpmigrate.model.steps import Edit, Patch
from xpmigrate.model.text import listing
from xpmigrate.model.versions import Version
from xpmigrate.remedies.configs import setting
from xpmigrate.remedies.qualify import qualify
from xpmigrate.remedies.unpin import account_manifest, with_unpin
from xpmigrate.review.editor import CannotEditError, Rewrite, edit
from xpmigrate.review.objects import PACKAGE, Declared, is_chart_template, is_read_by_terraform
from xpmigrate.review.repository import Repository, Variant
from xpmigrate.review.settings import Waiver
from xpmigrate.review.tree import STDIN, Document, File
from xpmigrate.sources.files import decode

COMMENT = (
    "Leave serviceAccountTemplate.metadata.name unset. With a fixed name, package revisions",
    "fight over one ServiceAccount, and an upgrade of Crossplane can leave them with no pod.",
)
BY_HAND = {
    "keep-name": (
        "Remove serviceAccountTemplate.metadata.name, set that name as serviceAccountName in the pod of "
        "deploymentTemplate, and declare the ServiceAccount yourself."
    ),
    "drop-name": "Remove serviceAccountTemplate.metadata.name, and a serviceAccountName in the pod that equals it.",
}
_UNCERTAIN = (TEMPLATE_ACCOUNT[:2], POD_ACCOUNT, PACKAGE)


class _Site(NamedTuple):
    document: Document
    value: Json
    account: Json | None = None


class _Fix(NamedTuple):
    """Edits that are made together or not at all."""

    title: str
    by_hand: str
    sites: list[_Site]


class Fixes:
    """What `fix` would write. `is_wanted` says which files may change."""

    def __init__(
        self,
        repository: Repository,
        knowledge: Knowledge,
        remedy: Remedy,
        is_wanted: Callable[[str], bool],
        waivers: list[Waiver],
    ) -> None:
        self._repository, self._knowledge, self._remedy = repository, knowledge, remedy
        self._is_wanted, self._waivers = is_wanted, waivers
        self._fixes: dict[object, _Fix] = {}
        self.refusals: list[str] = []
        self.instructions: list[str] = []
        self.notes: list[str] = []
        declared = repository.inventory.declared
        # One overlay that patches these fields is enough to make an edit of the base mean something else there.
        self._patched = {
            _key(e.placed.document): author
            for e in declared
            if (author := e.placed.author(*_UNCERTAIN)) is not e.placed.document
        }

    def consider(
        self, namespace: str | None, installed: Version | None, accounts: set[str] | None = None, packages: bool = True
    ) -> None:
        """Gather the edits for these pinned accounts, or for all, and for unqualified packages."""
        for name, install in self._repository.clusters.installs.items():
            version = installed or (install and install.version)
            for variant in self._repository.variants(name, namespace):
                source = version or self._knowledge.newest_verified
                hop = Hop(variant.snapshot, self._knowledge, Choices(unpin=self._remedy), source, source)
                for pin in variant.snapshot.accounts.pins.values():
                    if accounts is None or pin.account in accounts:
                        self._unpin(hop, variant, pin, bool(namespace or (install and install.namespace)))
                if packages:
                    self._qualify(hop, variant, version is not None)

    def _is_waived(self, finding: Finding) -> bool:
        return any(waiver.covers(finding) for waiver in self._waivers)

    def _unpin(self, hop: Hop, variant: Variant, pin: Pin, knows_namespace: bool) -> None:
        finding = with_unpin(hop, pin, Finding("shared-sa" if len(pin.packages) > 1 else "pinned-sa", "blocker", ""))
        places = listing((f"{subject.file}:{subject.line}" for subject in finding.objects), 99)
        if not any(self._is_wanted(subject.file or "") for subject in finding.objects) or self._is_waived(finding):
            return
        if finding.halts:
            self.refusals.append(f"{places}: {pin.account}:{finding.message} {finding.advice}")
            return
        title, keep = f"{places}: unpin {pin.account}", self._remedy == "keep-name"
        try:
            if any(config.kind != kinds.DRC for config in pin.configs):
                raise CannotEditError("a ControllerConfig pins it, which must first become a DeploymentRuntimeConfig")
            sites = [self._site(variant.declared[item.ref], item) for item in _edits(finding, self._remedy)]
            if keep and not hop.snapshot.find("ServiceAccount", pin.account):
                first = variant.declared[pin.configs[0].ref]
                self._check_room_for_account(first, hop.snapshot.namespace)
                account = restore(account_manifest(hop.snapshot, pin), [first.placed.value])
                sites[0] = sites[0]._replace(account=account)
                if not knows_namespace:
                    self.notes.append(
                        f"The files do not say which namespace Crossplane is in, so {hop.snapshot.namespace} is "
                        "assumed (-n)."
                    )
        except CannotEditError as error:
            self.instructions.append(f"{title} by hand, because {error}. {BY_HAND[self._remedy]}")
            return
        self._fixes[title, hop.snapshot.namespace] = _Fix(title, BY_HAND[self._remedy], sites)

    def _site(self, declared: Declared, item: Edit) -> _Site:
        """The remedy's changes, worked out again on the file's own values, which are neither redacted nor patched."""
        document = declared.placed.document
        path = pathlib.Path(self._repository.tree.root, document.file)
        if patch := self._patched.get(_key(document)):
            raise CannotEditError(f"{patch.file}:{patch.line()} patches the same fields")
        if document.file == STDIN or not self._is_wanted(document.file):
            raise CannotEditError(f"{document.file} is not among the files to change")
        if os.path.realpath(path) != str(path):
            raise CannotEditError(f"{document.file} is a link")
        values: dict[Path, Any] = {change.path: change.new for change in item.changes if not change.scaffold}
        value = changed(document.value, setting(document.value, values))
        # What is left of the template may be an empty `metadata`.
        if TEMPLATE_ACCOUNT in values and dig(value, *TEMPLATE_ACCOUNT[:-1]) == {}:
            put(value, TEMPLATE_ACCOUNT[:-1], None)
        return _Site(document, value)

    def _check_room_for_account(self, config: Declared, namespace: str) -> None:
        """The account goes into its config's file, so that whatever applies the one applies the other."""
        tree, placed = self._repository.tree, config.placed
        name = placed.document.file
        if placed.document.prefix or name.endswith(".json"):
            raise CannotEditError("its file has no place for another object")
        if is_chart_template(tree, name):
            raise CannotEditError("it is part of a chart, and Helm refuses to adopt an account that it did not create")
        if placed.forced_namespace not in ("", namespace):
            raise CannotEditError(
                f"its kustomization would put the account in {placed.forced_namespace}, and not in {namespace}"
            )
        if any(layer.document.get("namePrefix") or layer.document.get("nameSuffix") for layer in placed.layers):
            raise CannotEditError("its kustomization would rename the account")
        if is_read_by_terraform(tree, name):
            raise CannotEditError("Terraform reads its file, and takes one object from it")

    def _qualify(self, hop: Hop, variant: Variant, knows_version: bool) -> None:
        finding = qualify(hop, "unqualified-package", "")
        if finding is None or self._is_waived(finding):
            return
        edits = {item.ref.name: item for item in _edits(finding, "qualify")}
        for subject in (subject for subject in finding.objects if self._is_wanted(subject.file or "")):
            title, item = (
                f"{subject.file}:{subject.line}: give {subject.name} its registry's host",
                edits.get(subject.name),
            )
            try:
                if item is None:
                    raise CannotEditError(
                        f"{hop.source} has no default registry"
                        if knows_version
                        else "the host depends on the installed version (--installed)"
                    )
                if item.ref not in variant.declared:
                    raise CannotEditError("it is listed in the chart's values")
                self._fixes[title, str(item.changes)] = _Fix(
                    title, finding.advice, [self._site(variant.declared[item.ref], item)]
                )
            except CannotEditError as error:
                self.instructions.append(f"{title} by hand, because {error}. {finding.advice}")

    def results(self) -> tuple[dict[str, bytes], list[str]]:
        """The new contents of each file, and what was done. A fix with one site that cannot be edited is left out."""
        fixes = list(self._fixes.values())
        while True:
            by_file: dict[str, list[_Site]] = defaultdict(list)
            for site in (site for fix in fixes for site in fix.sites):
                by_file[site.document.file].append(site)
            contents, failures = {}, {}
            for name, sites in sorted(by_file.items()):
                try:
                    contents[name] = _rewritten(self._file(name), sites)
                except CannotEditError as error:
                    failures[name] = str(error)
            if not failures:
                return contents, list(dict.fromkeys(fix.title for fix in fixes))
            reasons = [
                (fix, next((failures[s.document.file] for s in fix.sites if s.document.file in failures), ""))
                for fix in fixes
            ]
            self.instructions += [f"{fix.title} by hand, because {why}. {fix.by_hand}" for fix, why in reasons if why]
            fixes = [fix for fix, why in reasons if not why]

    def _file(self, name: str) -> File:
        file = self._repository.tree.get(name)
        assert file
        return file

    def diff(self, contents: dict[str, bytes], context: int) -> str:
        return "".join(
            line for name, data in contents.items() for line in _diff(name, self._file(name).data, data, context)
        )


def _key(document: Document) -> tuple[object, ...]:
    return document.file, document.node.start_mark.index, document.prefix


def _edits(finding: Finding, step_id: str) -> list[Edit]:
    return [item for step in finding.remedy if isinstance(step, Patch) and step.id == step_id for item in step.items]


def _rewritten(file: File, sites: list[_Site]) -> bytes:
    positions = {id(document.node): index for index, document in enumerate(file.documents)}
    rewrites: dict[int, Rewrite] = {}
    chosen: dict[object, Json] = {}
    accounts: dict[str, Json] = {}
    for document, value, account in sites:
        if chosen.setdefault(_key(document), value) != value or (
            account and accounts.setdefault(account["metadata"]["name"], account) != account
        ):
            raise CannotEditError("the clusters that share this file need different edits")
        index = positions[id(document.node)]
        earlier = rewrites.get(index) or Rewrite(copy.deepcopy(file.documents[index].value))
        if document.prefix:
            put(earlier.value, document.prefix, value)
        sites_of_pins = [(*document.prefix, *TEMPLATE_ACCOUNT)] if value["kind"] == kinds.DRC else []
        rewrites[index] = Rewrite(
            earlier.value if document.prefix else value, tuple(dict.fromkeys([*earlier.sites, *sites_of_pins])), COMMENT
        )
    text = edit(decode(file.data, file.name), rewrites, list(accounts.values()))
    return codecs.BOM_UTF8 * file.data.startswith(codecs.BOM_UTF8) + text.encode()


def _diff(name: str, before: bytes, after: bytes, context: int) -> Iterator[str]:
    old, new = ([line.decode() for line in data.splitlines(keepends=True)] for data in (before, after))
    for line in difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", n=context):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
