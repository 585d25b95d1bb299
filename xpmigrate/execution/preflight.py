"""Before the first write: may we do all that the steps need?"""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import NamedTuple

from xpmigrate.clients.cluster import Cluster
from xpmigrate.clients.retrying import in_parallel
from xpmigrate.clients.transport import PARALLEL
from xpmigrate.execution.charts import rehearse
from xpmigrate.execution.session import Session
from xpmigrate.model import kinds, steps
from xpmigrate.model.errors import XpmigrateError
from xpmigrate.model.fields import Json
from xpmigrate.model.kinds import KINDS, Kind
from xpmigrate.model.names import LOCK
from xpmigrate.model.objects import Ref
from xpmigrate.model.plan import Choices
from xpmigrate.model.text import listing
from xpmigrate.planning.gates import WATCHED
from xpmigrate.sources.cluster import served_as


class Need(NamedTuple):
    verb: str
    kind: Kind
    name: str = ""
    subresource: str = ""

    def __str__(self) -> str:
        return f"{self.verb} {self.kind.resource}{f'/{self.subresource}' if self.subresource else ''}"


def _on(verbs: str, refs: Iterable[Ref]) -> Iterator[Need]:
    return (Need(verb, KINDS[ref.kind], "" if verb == "create" else ref.name) for ref in refs for verb in verbs.split())


def _any(verbs: str, *names: str) -> Iterator[Need]:
    return _on(verbs, (Ref(name, "") for name in names))


def _step_needs(cluster: Cluster, step: steps.Step, choices: Choices) -> Iterator[Need]:
    match step:
        case _ if step.declared_by:
            return
        case steps.Patch():
            yield from _on("get patch", (edit.ref for edit in step.items))
        case steps.Create():
            yield from _on(
                "get create update" if step.phase == steps.Phase.GUARD else "get create",
                (item.ref for item in step.items),
            )
        case steps.Delete():
            yield from _on("get delete", (item.ref for item in step.items))
            # A rollback makes a pruned account again.
            yield from _any("create", "ServiceAccount") if step.reason == "orphan" else ()
        case steps.Disown() | steps.Pause() | steps.Unpause():
            yield from _on("get patch", step.items)
        case steps.Activate() | steps.Nudge():
            yield from _any("get patch", *{f"{ref.kind}Revision" for ref in step.items})
        case steps.TidyLock():
            yield from _on("get patch", [Ref("Lock", "lock")])
        case steps.Migrate():
            for ref in step.items:
                yield Need("patch", KINDS[kinds.CRD], ref.name, "status")
                yield from (Need(verb, cluster.served[ref.name].kind) for verb in ("list", "patch"))
        case steps.Checkpoint():
            yield from _any("list patch", *(kind for kind, _ in step.fields))
        case steps.Restore():
            yield from _any("create", "ServiceAccount") if step.what == "accounts" else ()
        case steps.Wait(gate="fence"):
            yield from _on("create", step.items)
        case steps.Wait(gate="resources") if "resource-health" not in choices.waive:
            # Roles grant these by API group, so one kind of each stands for the rest.
            served = (*served_as(cluster, kinds.COMPOSITE), *served_as(cluster, kinds.MANAGED))
            yield from {entry.kind.group: Need("list", entry.kind) for entry in served}.values()


def _helm_needs(cluster: Cluster, applied: list[Json]) -> Iterator[Need]:
    built_in = (kind for kind in KINDS.values() if not kind.group)
    by_type = {
        (kind.group, kind.name): kind for kind in (*built_in, *(entry.kind for entry in cluster.served.values()))
    }
    for item in applied:
        if kind := by_type.get((item["apiVersion"].rpartition("/")[0], item["kind"])):
            verbs = ("get", "patch", "escalate") if kind.name == "ClusterRole" else ("get", "patch")
            yield from (Need(verb, kind, item["metadata"]["name"]) for verb in verbs)
    yield from _any("list patch delete", "Secret")


def preflight(session: Session, planned: Iterable[steps.Step], choices: Choices) -> None:
    cluster, todo = session.cluster, list(planned)
    needs = [
        *_on("get create update delete", [Ref("Lease", LOCK)]),
        *_any("list get create update delete", "ConfigMap"),
        *_any("get create update", "Secret"),
    ]
    needs += _any("list watch", *(name for name in WATCHED["healthy"] if cluster.kind(name)))
    needs += (
        need for step in todo for each in (step, step.undo()) if each for need in _step_needs(cluster, each, choices)
    )
    if cores := [step for step in todo if isinstance(step, steps.Core) and not step.declared_by]:
        needs += _helm_needs(cluster, rehearse(session, cores, choices))

    def denied(candidates: Iterable[Need]) -> list[Need]:
        unique = list(dict.fromkeys(candidates))
        return list(compress(unique, in_parallel(lambda need: not _allowed(session, need), unique, PARALLEL)))

    # Most roles cover a whole kind, so names are asked about only where one does not.
    narrow = set(denied(need._replace(name="") for need in needs))
    if missing := denied(need for need in needs if need._replace(name="") in narrow):
        raise XpmigrateError(
            f"missing permissions: {listing(map(str, missing), 20)}. Nothing was changed. "
            "docs/rbac/ has the roles that a run needs"
        )


def _allowed(session: Session, need: Need) -> bool:
    # Composites and managed resources are listed across namespaces.
    namespace = session.namespace if need.kind.namespaced and need.kind.name in KINDS else ""
    attributes = {
        "verb": need.verb,
        "group": need.kind.group,
        "resource": need.kind.plural,
        "subresource": need.subresource,
        "name": need.name,
        "namespace": namespace,
    }
    return bool(
        session.cluster.review(
            "authorization.k8s.io", "SelfSubjectAccessReview", {"resourceAttributes": attributes}
        ).get("allowed")
    )
