"""One table for the plans of many clusters."""

from collections.abc import Iterator

from xpmigrate.model.fields import Json
from xpmigrate.model.plan import WORST_FIRST, Plan, Verdict
from xpmigrate.model.text import listing, printable
from xpmigrate.reports.document import plan_document
from xpmigrate.reports.markdown import escape
from xpmigrate.reports.styled import Line

# Each context's plan, or why there is none.
Fleet = dict[str, Plan | str]
_HEADER = ("CONTEXT", "VERDICT", "INSTALLED", "TARGET", "HOPS", "BLOCKERS")
_STYLES = {"ready": "green", "blocked": "red"}


def worst_verdict(fleet: Fleet) -> Verdict:
    verdicts: list[Verdict] = ["incomplete" if isinstance(plan, str) else plan.verdict for plan in fleet.values()]
    return min(verdicts, key=WORST_FIRST.index)


def _row(context: str, plan: Plan | str) -> tuple[str, ...]:
    if isinstance(plan, str):
        return context, "error", "", "", "", plan
    open_ids = dict.fromkeys(finding.id for finding in plan.blockers)
    resolved = listing(
        f.id for f in plan.findings if f.severity == "blocker" and f.resolved_by and f.id not in open_ids
    )
    unread = [f"not checked: {entry.what}" for entry in plan.unchecked if entry.matters]
    notes = [*open_ids, *unread, *([f"({resolved} resolved by the plan)"] if resolved else [])]
    return context, plan.verdict, plan.installed, plan.target, str(len(plan.route)), ", ".join(notes)


def fleet_lines(fleet: Fleet) -> Iterator[Line]:
    rows = [_HEADER, *(tuple(map(printable, _row(*pair))) for pair in fleet.items())]
    widths = [max(len(row[column]) for row in rows) + 2 for column in range(len(_HEADER) - 1)]
    for row in rows:
        label = "".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        yield Line(row[-1], "bold" if row is _HEADER else _STYLES.get(row[1], "yellow"), label=label)


def fleet_markdown(fleet: Fleet) -> str:
    rows = [map(str.capitalize, _HEADER), ["---"] * len(_HEADER), *(map(escape, _row(*pair)) for pair in fleet.items())]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def fleet_document(fleet: Fleet) -> Json:
    clusters = [
        {"context": context, "error": plan}
        if isinstance(plan, str)
        else {"context": context, "plan": plan_document(plan)}
        for context, plan in fleet.items()
    ]
    return {"schemaVersion": 1, "verdict": worst_verdict(fleet), "clusters": clusters}
