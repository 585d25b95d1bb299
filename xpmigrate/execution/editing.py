"""The steps that write what the plan spells out: patches, new objects and stored versions."""

from functools import cache, partial
from typing import Any

from xpmigrate.clients.transport import ApiError
from xpmigrate.execution import writes
from xpmigrate.execution.work import Work
from xpmigrate.model import steps
from xpmigrate.model.errors import StepError
from xpmigrate.model.fields import Change, Json, changed, dig, dotted
from xpmigrate.model.objects import Ref
from xpmigrate.model.redaction import redact


def secret_sources(work: Work, refs: tuple[Ref, ...]) -> list[Any]:
    return [*map(work.cluster.get, refs), work.recall_undone("objects")]


def patch(work: Work, step: steps.Patch) -> None:
    def edit_one(edit: steps.Edit) -> None:
        def mutate(live: Json) -> Json:
            return writes.applied(live, redact(live, edit.ref.kind), edit.changes, sources, edit.ref)

        def verify(result: Json) -> None:
            seen = redact(result, edit.ref.kind)
            if altered := next((change for change in edit.changes if not change.holds(seen)), None):
                raise StepError(
                    f"{edit.ref}: the API server, or an admission webhook, alters our write to {dotted(altered.path)}"
                )

        sources = cache(partial(secret_sources, work, edit.sources))
        try:
            if writes.update(work.session, edit.ref, mutate, verify) is None:
                raise writes.EditedByOthersError(f"{edit.ref} no longer exists")
        except writes.EditedByOthersError as error:
            if not step.lenient:
                raise
            work.record.incomplete |= step.declarable
            work.notice(f"{error}.")

    work.session.each(edit_one, step.items)


def create(work: Work, step: steps.Create) -> None:
    for item in step.items:
        if step.phase == steps.Phase.GUARD:
            writes.put_object(work.session, item.ref, item.body)
        else:
            writes.create(
                work.session,
                item.ref,
                writes.with_secrets(item.body, partial(secret_sources, work, item.sources), item.ref),
            )


def migrate(work: Work, step: steps.Migrate) -> None:
    cluster = work.cluster

    def rewrite(path: str) -> None:
        try:
            # An empty patch changes nothing but the stored version, so it is safe to send twice.
            work.session.retrying(lambda: cluster.write("PATCH", path, {}))
        except ApiError as error:
            if error.status != 404:
                raise

    for ref in step.items:
        storage = dig(
            next((v for v in dig(cluster.get(ref), "spec", "versions") or () if v.get("storage")), None), "name"
        )
        kind = cluster.served[ref.name].kind._replace(version=storage)
        places = (item["metadata"] for item in cluster.list(kind, form="metadata").items)
        work.session.each(rewrite, [cluster.path(kind, place.get("namespace", ""), place["name"]) for place in places])
        stored = Change(("status", "storedVersions"), None, [storage])
        writes.update(work.session, ref, partial(changed, changes=[stored]), subresource="/status")
