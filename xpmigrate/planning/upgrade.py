"""Plans an upgrade or a repair: a pure function of a snapshot, plans/ and the user's choices."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from xpmigrate.model.errors import XpmigrateError
from xpmigrate.model.findings import Finding, Unchecked
from xpmigrate.model.hop import Hop
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.plan import Choices, Plan, PlanKind, Stage, StageKind
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.versions import Version
from xpmigrate.planning.assess import assess, grouped, in_order, validate
from xpmigrate.planning.projection import project
from xpmigrate.planning.stages import CHECKPOINT, forward_steps, numbered, pruning, remedies_of, restarts


def installed_version(snapshot: Snapshot) -> Version:
    if snapshot.version:
        return snapshot.version
    if (gap := snapshot.gap("Deployment")) and gap.cause == "denied":
        raise XpmigrateError(f"cannot tell which Crossplane is installed: {gap.why}")
    if snapshot.core:
        raise XpmigrateError(
            f"cannot tell Crossplane's version from its image {snapshot.core.image} or its labels: pass --installed"
        )
    raise XpmigrateError(
        "cannot tell which Crossplane is installed, since the input has no Deployment of it: pass --installed"
    )


def moves(installed: Version, route: Sequence[Version]) -> list[tuple[Version, Version]]:
    """Each stage's source and target. An empty route is a repair."""
    return list(pairwise([installed, *route])) or [(installed, installed)]


def collections_needed(snapshot: Snapshot, knowledge: Knowledge, pairs: Iterable[tuple[Version, Version]]) -> list[str]:
    hops = (Hop(snapshot, knowledge, Choices(), source, target) for source, target in pairs)
    return [name for hop in hops for hazard in hop.hazards for name in hazard.reads]


def plan_upgrade(
    snapshot: Snapshot,
    knowledge: Knowledge,
    choices: Choices,
    route: Sequence[Version],
    installed: Version | None = None,
) -> Plan:
    validate(choices, knowledge)
    installed, first = installed or installed_version(snapshot), snapshot
    stages: list[Stage] = []
    findings: list[Finding] = []
    unchecked: list[Unchecked] = []
    pairs = moves(installed, route)
    for source, target in pairs:
        hop = Hop(snapshot, knowledge, choices, source, target)
        found, unread = assess(hop)
        steps = forward_steps(hop, found)
        snapshot = project(hop, steps)
        # In an outage that a repair cannot end, an old account may be what a person goes back to.
        outage = hop.is_repair and any(f.blocks and not remedies_of([f]) for f in found)
        if target == pairs[-1][1] and not outage:
            orphans, prune = pruning(hop, snapshot)
            found, steps = [*found, *orphans], [*steps, *prune]
        named, found = numbered(
            "repair" if hop.is_repair else str(target), [CHECKPOINT, *steps] if steps else [], found
        )
        if named:
            kind: StageKind = "repair" if hop.is_repair else "hop"
            stages.append(Stage(kind, str(source), str(target), named, hop.one_way, restarts(hop, steps)))
        findings += found
        unchecked += unread
    return assemble("upgrade" if route else "repair", first, choices, pairs, stages, findings, unchecked)


def foresee(
    snapshot: Snapshot, knowledge: Knowledge, choices: Choices, route: Sequence[Version], installed: Version
) -> tuple[Sequence[Finding], Sequence[Unchecked]]:
    """What a plan would find, for a route on which no step will run. Steps are made only to reach a later hop."""
    findings: list[Finding] = []
    unchecked: list[Unchecked] = []
    pairs = moves(installed, route)
    for source, target in pairs:
        hop = Hop(snapshot, knowledge, choices, source, target)
        found, unread = assess(hop)
        findings += found
        unchecked += unread
        if target != pairs[-1][1]:
            snapshot = project(hop, forward_steps(hop, found))
    return in_order(findings), grouped(unchecked)


def assemble(
    kind: PlanKind,
    snapshot: Snapshot,
    choices: Choices,
    pairs: list[tuple[Version, Version]],
    stages: list[Stage],
    findings: list[Finding],
    unchecked: list[Unchecked],
) -> Plan:
    return Plan(
        kind=kind,
        installed=str(pairs[0][0]),
        target=str(pairs[-1][1]),
        stages=tuple(stages),
        findings=in_order(findings),
        unchecked=grouped(unchecked),
        choices=choices,
        namespace=snapshot.namespace,
        installation=snapshot.core.deployment.uid if snapshot.core else "",
    )
