"""Runs the checks that plans/ names for a hop, and says what could not be checked."""

import importlib
from collections.abc import Iterable, Iterator
from functools import cache
from types import ModuleType

from msgspec import structs

from xpmigrate.model import kinds
from xpmigrate.model.errors import UsageError
from xpmigrate.model.findings import SEVERITIES, Finding, Unchecked
from xpmigrate.model.hop import Hop
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.plan import Choices
from xpmigrate.model.text import listing


@cache
def _module(hazard: str) -> ModuleType:
    return importlib.import_module(f"xpmigrate.checks.{hazard.replace('-', '_')}")


def validate(choices: Choices, knowledge: Knowledge) -> None:
    if unknown := [name for name in (*choices.waive, *choices.accept) if name not in knowledge.hazards]:
        raise UsageError(f"{unknown[0]} is not a hazard: `xpmigrate explain` lists them")


def assess(hop: Hop, only: Iterable[str] | None = None) -> tuple[list[Finding], list[Unchecked]]:
    """A check that needs the others' findings sets `ORDER`, and runs after them."""
    unchecked: list[Unchecked] = []
    modules = map(_module, [hazard.id for hazard in hop.hazards] if only is None else only)
    for module in sorted(modules, key=lambda module: getattr(module, "ORDER", 0)):
        for result in module.check(hop):
            if isinstance(result, Unchecked):
                unchecked.append(result)
            else:
                hop.found.append(_with_choices(hop, result))
    if only is None:
        hop.found += _not_ruled_out(hop)
        unchecked += _gaps(hop)
    return hop.found, unchecked


def _with_choices(hop: Hop, finding: Finding) -> Finding:
    finding = structs.replace(finding, hop=str(hop.target))
    if finding.id not in hop.choices.waive:
        return finding
    if hop.knowledge.hazards[finding.id].destroys_data:
        return structs.replace(finding, message=f"{finding.message} This cannot be waived.")
    return structs.replace(finding, waived=True, remedy=(), consent=None, halts=False)


def _not_ruled_out(hop: Hop) -> Iterator[Finding]:
    """A hazard that destroys data is taken to be there until it has been seen not to be."""
    for hazard in (hazard for hazard in hop.hazards if hazard.destroys_data):
        denied = [gap for name in hazard.reads if (gap := hop.snapshot.gap(name)) and gap.cause == "denied"]
        if denied:
            unread = listing(kinds.title(gap.collection) for gap in denied)
            message = f"{hazard.title} cannot be ruled out, because {unread} could not be read. This cannot be waived."
            yield Finding(
                hazard.id, "blocker", message, advice="Run with permission to list them.", hop=str(hop.target)
            )


def _gaps(hop: Hop) -> Iterator[Unchecked]:
    in_files = hop.snapshot.facts.source == "manifests"
    for gap in hop.snapshot.facts.gaps:
        readers = [hazard for hazard in hop.hazards if gap.collection in hazard.reads]
        # Manifests never hold the cluster's state, which matters only where it could hide a loss of data.
        decisive = [hazard for hazard in readers if hazard.destroys_data or not in_files]
        matters = gap.cause == "denied" or (gap.cause == "missing" and bool(decisive))
        if matters or readers:
            yield Unchecked(kinds.title(gap.collection), gap.why, matters)


def grouped(entries: Iterable[Unchecked]) -> tuple[Unchecked, ...]:
    """One entry for each reason, and those that matter first."""
    groups: dict[tuple[str, bool], list[str]] = {}
    for entry in sorted(entries, key=lambda entry: not entry.matters):
        if entry.what not in groups.get((entry.why, True), ()):
            groups.setdefault((entry.why, entry.matters), []).append(entry.what)
    return tuple(Unchecked(listing(titles, len(titles)), why, matters) for (why, matters), titles in groups.items())


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each finding once, however many hops see it, and the most pressing first."""
    unique: dict[object, Finding] = {}
    for finding in findings:
        # A later hop sees again what an earlier one left as it was, and words it for its own version.
        wording = finding.message.replace(finding.hop or "", "")
        unique.setdefault((finding.id, finding.severity, finding.objects, wording, finding.resolved_by), finding)
    return tuple(
        sorted(unique.values(), key=lambda f: (f.id != "patch-to-avoid", not f.blocks, SEVERITIES.index(f.severity)))
    )
