"""A review's plans, one for each cluster, as JSON and as text."""

from collections.abc import Iterator, Mapping

import msgspec

from xpmigrate.model.fields import Json
from xpmigrate.model.plan import Plan, worst
from xpmigrate.reports.document import plan_document
from xpmigrate.reports.styled import Line
from xpmigrate.reports.text import plan_lines


def review_document(plans: Mapping[str, Plan]) -> Json:
    """A plan's usual form. With several clusters, the top level is the worst one's, with the findings of all."""
    top: Json = msgspec.to_builtins(plan_document(worst(plans.values())))
    if len(plans) == 1:
        return top
    clusters = [{"name": name, **msgspec.to_builtins(plan_document(plan))} for name, plan in plans.items()]
    for part in ("findings", "unchecked"):
        top[part] = [{**entry, "cluster": cluster["name"]} for cluster in clusters for entry in cluster[part]]
    return {**top, "clusters": clusters}


def review_lines(plans: Mapping[str, Plan], verbose: bool) -> Iterator[Line]:
    if len(plans) > 1:
        verdict = worst(plans.values()).verdict
        alike = sum(plan.verdict == verdict for plan in plans.values())
        yield Line(f"{alike} of {len(plans)} clusters", "bold", f"{verdict.upper()}: ")
    for name, plan in plans.items():
        yield from (Line(), Line(name, "bold underline", verbatim=True)) if name else ()
        yield from plan_lines(plan, verbose=verbose)
