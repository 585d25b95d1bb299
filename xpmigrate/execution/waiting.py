"""The steps that change nothing, and wait until something is seen to hold."""

from xpmigrate.clients.transport import ApiError
from xpmigrate.execution.census import worse_than
from xpmigrate.execution.declared import core_version
from xpmigrate.execution.gate import Gate
from xpmigrate.execution.work import Work
from xpmigrate.model import kinds
from xpmigrate.model.errors import StepError, StopError, TemporaryError
from xpmigrate.model.hop import Hop
from xpmigrate.model.names import FENCE_MESSAGE
from xpmigrate.model.objects import Ref
from xpmigrate.model.steps import Wait
from xpmigrate.model.text import count, listing
from xpmigrate.model.versions import Version
from xpmigrate.planning.assess import assess

_FENCE_SECONDS = 30
_RESOURCE_SECONDS = 120


def wait(work: Work, step: Wait) -> None:
    special = {"fence": _prove_fence, "recheck": _recheck, "resources": _compare_resources}
    try:
        special[step.gate](work, step) if step.gate in special else Gate(work, step).hold()
    except StepError as error:
        if not step.advisory:
            raise
        work.record.incomplete = True
        work.notice(f"{error}.")


def _prove_fence(work: Work, step: Wait) -> None:
    def refuses(copy: Ref) -> bool:
        kind = work.cluster.kind(copy.kind) or kinds.KINDS[copy.kind]
        spec = {"package": "xpmigrate.invalid/fence/probe:v0.0.0"}
        body = {"apiVersion": kind.api_version, "kind": copy.kind, "metadata": {"name": copy.name}, "spec": spec}
        try:
            work.cluster.write("POST", work.cluster.path(kind), body, dry_run=True)
        except (ApiError, TemporaryError) as error:
            return FENCE_MESSAGE in str(error)
        return False

    for _ in work.session.poll(min(_FENCE_SECONDS, work.session.settings.timeout), 0.2):
        if all(map(refuses, step.items)):
            return
    raise StepError("the fence is in place, but the API server does not enforce it")


def _recheck(work: Work, step: Wait) -> None:
    source, target = Version(work.stage.source), Version(step.version)
    if core_version(work) != source:
        return
    hop = Hop(work.session.survey([(source, target)]), work.session.knowledge, work.run.choices, source, target)
    for finding in assess(hop)[0]:
        hazard = hop.knowledge.hazards[finding.id]
        if finding.blocks and hazard.destroys_data:
            raise StepError(f"{finding.id}: {finding.message}")


def _compare_resources(work: Work, step: Wait) -> None:
    if "resource-health" in work.run.choices.waive:
        return
    suspects = work.recall("resources") or {}
    for _ in work.session.poll(min(_RESOURCE_SECONDS, work.session.settings.timeout), 2):
        worse = worse_than(work.cluster, suspects)
        if not worse:
            return
        suspects = {
            resource: {uid: title for uid, (title, _) in objects.items()} for resource, objects in worse.items()
        }
        fates = dict(pair for objects in worse.values() for pair in objects.values())
        work.session.say("waiting", step.title, step=step.id, waiting_for=fates)
    names = listing((f"{title} {fate}" for title, fate in fates.items()), 50)
    raise StopError(
        f"{count(len(fates), 'resource')} got worse during the hop: {names}. The cause may be in the cloud. "
        "To accept that, resume with --waive resource-health"
    )
