"""Reviews a change to a repository: one plan without steps for each cluster."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from xpmigrate.model import kinds
from xpmigrate.model.errors import UsageError
from xpmigrate.model.findings import Finding, Unchecked
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.objects import Subject
from xpmigrate.model.plan import Choices, Plan
from xpmigrate.model.snapshot import Facts, Snapshot
from xpmigrate.model.text import listing, shorten
from xpmigrate.model.versions import Version
from xpmigrate.planning.assess import in_order, validate
from xpmigrate.planning.route import parse_version, resolve_target
from xpmigrate.planning.upgrade import collections_needed
from xpmigrate.review.checkout import Change
from xpmigrate.review.installs import Install
from xpmigrate.review.mentions import Sought
from xpmigrate.review.merge import Assessor, Move, move_between, route_findings, unpinnings
from xpmigrate.review.repository import Repository
from xpmigrate.review.settings import Settings, Waiver
from xpmigrate.review.tree import STDIN

UNKNOWN = "unknown"
_COMPOSING = {"Composition", kinds.CLAIM, "Usage", "EnvironmentConfig"}
# Hazards that are about the core's version or its values, and so about the line that declares it.
_OF_THE_CORE = (
    "patch-to-avoid",
    "one-way",
    "unverified-version",
    "removed-flag",
    "removed-value",
    "unsafe-rollback",
    "webhooks-off",
)


class Request(NamedTuple):
    choices: Choices
    installed: str | None = None
    to: str | None = None
    namespace: str | None = None
    # The cluster as it is now, where a snapshot or a dump was given.
    live: Snapshot | None = None
    repair: bool = False


class _Versions(NamedTuple):
    installed: Version | None
    target: Version | None
    unchecked: list[Unchecked]


def _unknown(what: str, install: Install | None, option: str) -> Unchecked:
    if install is None:
        return Unchecked(what, f"no file declares Crossplane's chart: pass {option}", matters=True)
    written = f"is {shorten(install.written, 80)}" if install.written else "is not given"
    if Version.find(install.written):
        written = "is hidden by an image tag, or is that of another chart"
    return Unchecked(
        what, f"at {install.subject.file}:{install.subject.line} it {written}: pass {option}", matters=True
    )


class Review:
    def __init__(self, change: Change, settings: Settings, knowledge: Knowledge, request: Request) -> None:
        validate(request.choices, knowledge)
        self._change, self._knowledge, self._request = change, knowledge, request
        self._waivers = [*settings.waivers, *map(Waiver, request.choices.waive)]
        self._assessor = Assessor(knowledge, request.choices)
        self.after = Repository(change.after, settings, knowledge)
        self._before = Repository(change.before, settings, knowledge) if change.before else None

    def plans(self) -> dict[str, Plan]:
        names, live = list(self.after.clusters.installs), self._request.live
        if live and len(names) > 1:
            raise UsageError(
                f"a snapshot is of one cluster, and the manifests are of {len(names)} ({listing(names)}): give "
                "--from the folders of one"
            )
        versions = {name: self._versions(name) for name in names}
        moves = {name: self._move(found) for name, found in versions.items()}
        pairs = {pair for move in moves.values() for pair in move.pairs}
        reads = collections_needed(Snapshot((), Facts()), self._knowledge, pairs)
        repositories = [self.after, *filter(None, [self._before])]
        accounts = {name for repository in repositories for name in repository.accounts()}
        sought = Sought(accounts.union(live.accounts.pins if live else ()))
        for repository in repositories:
            repository.read(sought, bool(_COMPOSING.intersection(reads)))
        return {name if len(names) > 1 else "": self._plan(name, versions[name], moves[name]) for name in names}

    def _predecessor(self, name: str) -> str | None:
        return self.after.clusters.predecessor(name, self._before.clusters) if self._before else None

    def _versions(self, name: str) -> _Versions:
        request, install, earlier = self._request, self.after.clusters.installs[name], self._predecessor(name)
        old = self._before.clusters.installs[earlier] if self._before and earlier is not None else None
        declared, unchecked = install and install.version, []
        installed = (
            parse_version(request.installed) if request.installed else request.live.version if request.live else None
        )
        if installed is None and self._before and install and old is None:
            # With packages in the base, Crossplane was there already, and was installed in some other way.
            ran = earlier is not None and any(obj.kind in kinds.PACKAGES for obj, _ in self._before.inventory.declared)
            why = "the base does not declare this Crossplane, so it is taken to be new: pass --installed if it is not"
            installed, seen = declared, self.after.tree.whole and install.subject.file != STDIN
            unchecked.append(Unchecked("the installed version", why, matters=ran or not seen))
        elif installed is None:
            installed = (old and old.version) if self._before else declared
        if installed is None:
            unchecked = [_unknown("the installed version", old if self._before else install, "--installed")]
        if request.repair:
            return _Versions(installed, installed, unchecked)
        target: Version | None
        if request.to:
            target = resolve_target(self._knowledge, installed or parse_version(request.to), request.to)
        elif self._before or (install and declared != installed):
            target = declared
            unchecked += [] if target else [_unknown("the target version", install, "--to")]
        else:
            target = installed and resolve_target(self._knowledge, installed, None)
        return _Versions(installed, target, unchecked)

    def _move(self, versions: _Versions) -> Move:
        if versions.installed and versions.target:
            return move_between(self._knowledge, versions.installed, versions.target, self._request.choices.via)
        # The hazards that stand on any version can be checked all the same.
        version = versions.target or versions.installed or self._knowledge.newest_verified
        return Move(version, version, [])

    def _snapshots(self, repository: Repository, name: str) -> list[Snapshot]:
        return [variant.snapshot for variant in repository.variants(name, self._request.namespace, self._request.live)]

    def _plan(self, name: str, versions: _Versions, move: Move) -> Plan:
        install, earlier, live = self.after.clusters.installs[name], self._predecessor(name), self._request.live
        place = (install.subject,) if install else ()
        after = self._snapshots(self.after, name)
        base = self._snapshots(self._before, earlier) if self._before and earlier is not None else []
        seen, unchecked = self._assessor.assess(after, move)
        contents = list(map(_contents, after))
        differing = [snapshot for snapshot in ([live] if live else base) if _contents(snapshot) not in contents]
        unpinned = list(unpinnings(differing, after)) if differing else []
        # The owner references of an account that this very change makes external can only go after the merge.
        seen = [entry for entry in seen if not _is_about_owners(entry.finding, {finding.pin for finding in unpinned})]
        # The Helm values arrive with the version, so a fix to them is in order.
        ahead = [snapshot.replacing(values=after[0].facts.values) for snapshot in differing]
        own = [*route_findings(move, place), *self._assessor.unordered_fixes(seen, ahead, move, place)]
        if base:
            same = list(map(_contents, base)) == contents and base[0].facts == after[0].facts
            seen = self._assessor.against_the_base(seen, base, move, same)
        found = [entry.finding for entry in seen]
        unchecked = [
            *versions.unchecked,
            *self._change.unchecked,
            *self.after.unchecked(name),
            *self._hidden(name, move),
            *unchecked,
        ]
        return Plan(
            kind="repair" if self._request.repair else "rollback" if move.target < move.installed else "upgrade",
            installed=str(versions.installed or UNKNOWN),
            target=str(versions.target or UNKNOWN),
            stages=move.stages,
            findings=in_order(self._settled(finding, place) for finding in (*own, *found, *unpinned)),
            unchecked=tuple(sorted(dict.fromkeys(unchecked), key=lambda entry: not entry.matters)),
            choices=self._request.choices,
            namespace=after[0].namespace,
        )

    def _hidden(self, name: str, move: Move) -> Iterator[Unchecked]:
        """What the manifests cannot show, beyond the gaps that every snapshot of them has."""
        declared, earlier = self.after.declared(name), self._predecessor(name)
        if self._before and earlier is not None and move.route:
            still = self.after.unreadable
            for entry in (entry for entry in self._before.unchecked(earlier) if entry.what not in still):
                yield Unchecked(f"{entry.what} in the base", entry.why, matters=self._request.live is None)
        if self._request.live:
            return
        if not declared and not self.after.unreadable and self.after.clusters.installs[name] is None:
            yield Unchecked("the manifests", "they hold nothing of Crossplane's", matters=True)
        if move.target.minor < (2, 0) <= move.installed.minor and any(
            obj.kind == "Configuration" for obj, _ in declared
        ):
            yield Unchecked("the XRDs of Configurations", "they may need 2.x; add a snapshot with --from", matters=True)

    def _settled(self, finding: Finding, place: tuple[Subject, ...]) -> Finding:
        """With its waiver, and at a line of the repository."""
        if waiver := next((waiver for waiver in self._waivers if waiver.covers(finding)), None):
            if self._knowledge.hazards[finding.id].destroys_data:
                finding = structs.replace(finding, message=f"{finding.message} This cannot be waived.")
            else:
                reason = f" Waived: {waiver.reason}" if waiver.reason else ""
                finding = structs.replace(finding, message=f"{finding.message}{reason}", waived=True, consent=None)
        if finding.id in _OF_THE_CORE and not any(subject.file for subject in finding.objects):
            finding = structs.replace(finding, objects=(*place, *finding.objects))
        return finding


def _contents(snapshot: Snapshot) -> list[object]:
    return [obj.data for obj in snapshot]


def _is_about_owners(finding: Finding, accounts: set[str | None]) -> bool:
    first = finding.objects[0] if finding.objects else None
    return finding.id == "pinned-sa" and first is not None and first.kind == "ServiceAccount" and first.name in accounts
