"""Saving what a stage can lose, and bringing it back."""

import time

from xpmigrate.churn.live import package_feeds, watching
from xpmigrate.execution import writes
from xpmigrate.execution.census import take_census
from xpmigrate.execution.work import Work
from xpmigrate.model import kinds
from xpmigrate.model.errors import StepError
from xpmigrate.model.fields import Change, Json, changed, dig
from xpmigrate.model.journal import Baseline
from xpmigrate.model.objects import Ref
from xpmigrate.model.packages import PROVIDER_SELECTOR
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.steps import Activate, Checkpoint, Delete, Phase, Restore, Wait
from xpmigrate.model.text import listing
from xpmigrate.planning.gates import WATCHED, Obstacle, obstacles

_SAVED = (*kinds.PACKAGES, kinds.DRC, "ControllerConfig", "ServiceAccount")
# Long enough to see any loop that the gate would hold against the stage.
LOOP_SAMPLE_SECONDS = 1.0
_CURED_BY_GOING_BACK = ("account-owner", "lock-duplicate", "constraint")
_EVERYTHING = Wait(id="", phase=Phase.CHECKPOINT, title="", why="", gate="healthy")


def _list(work: Work, name: str) -> list[Json]:
    kind = work.cluster.kind(name)
    items = work.cluster.list(kind, work.session.namespace).items if kind else []
    return [{**item, "metadata": {k: v for k, v in item["metadata"].items() if k != "managedFields"}} for item in items]


def checkpoint(work: Work, step: Checkpoint) -> None:
    if step.fields:
        _save_fields(work, step)
        return
    work.cluster.discover()
    started, forward = time.monotonic(), work.stage.kind in ("hop", "repair")
    with watching(work.cluster, package_feeds(work.cluster, work.session.namespace) if forward else ()) as detector:
        snapshot = work.session.read(WATCHED["healthy"])
        work.keep(
            "objects", [item for items in work.session.each(lambda name: _list(work, name), _SAVED) for item in items]
        )
        if work.stage.kind == "hop" and "resource-health" not in work.run.choices.waive:
            work.keep("resources", take_census(work.cluster))
        work.session.pause(max(0, LOOP_SAMPLE_SECONDS - (time.monotonic() - started)) if forward else 0)
    found = obstacles(snapshot, _EVERYTHING, Baseline())
    work.record.baseline = Baseline(
        unhealthy=tuple(obstacle.ref for obstacle in found if _is_excused(work, snapshot, obstacle)),
        looping=tuple(sorted(detector.touched())),
        revisions={str(package.ref): package.revision_name for package in snapshot.packages},
        selectors={
            str(p.ref): label
            for p in snapshot.packages
            if p.deployment and (label := p.deployment.get(*PROVIDER_SELECTOR))
        },
        accounts=tuple(snapshot.accounts.users),
        writes_per_second=round(detector.writes_per_second(), 1),
    )
    doomed = {target.ref for step in work.stage.steps if isinstance(step, Delete) for target in step.items}
    if excused := [str(ref) for ref in work.baseline.unhealthy if ref not in doomed]:
        work.notice(f"Unhealthy beforehand, and not waited for: {listing(excused, 10)}.")


def _is_excused(work: Work, snapshot: Snapshot, obstacle: Obstacle) -> bool:
    """Whether something that is wrong already is none of this stage's business. The core always is."""
    package, cause = snapshot.package(obstacle.ref), obstacle.trouble.cause
    only_starting = cause == "starting" and package and package.obj.is_true("Healthy") and package.is_up
    downgrade = work.stage.kind == "rollback" and work.stage.source != work.stage.target
    activated = any(isinstance(step, Activate) and obstacle.ref in step.items for step in work.stage.steps)
    cured = downgrade and (cause in _CURED_BY_GOING_BACK or activated)
    return not (obstacle.ref.kind == "Deployment" or only_starting or cured)


def _save_fields(work: Work, step: Checkpoint) -> None:
    names = list(dict.fromkeys(kind for kind, _ in step.fields))
    listed = dict(zip(names, work.session.each(lambda name: _list(work, name), names), strict=True))
    saved = [
        {"kind": kind, "name": item["metadata"]["name"], "uid": item["metadata"]["uid"], "path": path, "value": value}
        for kind, path in step.fields
        for item in listed[kind]
        if (value := dig(item, *path.split("."))) is not None
    ]
    work.keep("fields", saved)


def deleted_key(step: Delete) -> str:
    return f"deleted-{step.local_id.replace(':', '-')}"


def restore(work: Work, step: Restore) -> None:
    if step.what == "accounts":
        _restore_accounts(work, step)
        return
    by_object: dict[Ref, list[Json]] = {}
    for field in work.recall_undone("fields") or ():
        by_object.setdefault(Ref(field["kind"], field["name"]), []).append(field)

    def put_back(ref: Ref) -> None:
        def mutate(live: Json) -> Json:
            ours = (field for field in by_object[ref] if field["uid"] == live["metadata"]["uid"])
            # A scaffold is written only where there is nothing, so a newer value is never overwritten.
            return changed(
                live, (Change(tuple(field["path"].split(".")), None, field["value"], scaffold=True) for field in ours)
            )

        try:
            writes.update(work.session, ref, mutate)
        except StepError as error:
            work.record.incomplete = True
            work.notice(f"Not restored: {error}")

    work.session.each(put_back, by_object)


def _restore_accounts(work: Work, step: Restore) -> None:
    undone = work.undone
    prunes = (s for s in (undone.stage.steps if undone else ()) if isinstance(s, Delete) and s.reason == "orphan")
    pruned = (item for prune in prunes for item in work.recall_undone(deleted_key(prune)) or ())
    wanted = [saved for saved in pruned if saved["metadata"]["name"] in step.accounts]

    def recreate(saved: Json) -> str:
        metadata = {
            key: saved["metadata"][key]
            for key in ("name", "namespace", "labels", "annotations")
            if key in saved["metadata"]
        }
        # Token Secrets belonged to the old UID.
        body = {**{key: value for key, value in saved.items() if key != "secrets"}, "metadata": metadata}
        ref = Ref("ServiceAccount", metadata["name"], work.session.namespace)
        return str(writes.create(work.session, ref, body)["metadata"]["uid"])

    # An account that is named after its revision is replaced at every update, so no cloud relies on its UID.
    of_revisions = []
    for saved, uid in zip(wanted, work.session.each(recreate, wanted), strict=True):
        name = saved["metadata"]["name"]
        if uid == saved["metadata"]["uid"]:
            continue
        if dig(saved, "metadata", "ownerReferences", f"[name={name}]"):
            of_revisions.append(name)
        else:
            work.notice(f"The ServiceAccount {name} is back, with the new UID {uid}.")
    if of_revisions:
        work.notice(f"The old revisions' ServiceAccounts are back, with new UIDs: {listing(of_revisions)}.")
