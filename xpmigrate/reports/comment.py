"""A review as one pull request comment, which a job finds by its marker and updates in place."""

from collections.abc import Iterator, Mapping

from xpmigrate.model.findings import Finding
from xpmigrate.model.plan import WORST_FIRST, Plan, Verdict, worst
from xpmigrate.model.text import count, listing, shorten
from xpmigrate.reports.markdown import code, escape, fenced

MARKER = "<!-- xpmigrate-review -->"
# GitHub's limit is 65,536 characters. Counting bytes keeps under it however characters are counted.
MAX_BYTES = 65_000
_MOST_PLACES = 20
_TITLES: dict[Verdict, str] = {
    "blocked": "Blocked: merging this would hurt Crossplane",
    "incomplete": "Incomplete: not all that matters to Crossplane could be checked",
    "ready": "Ready: nothing found that would hurt Crossplane",
}


def _prose(text: str) -> str:
    """Our own sentences mark commands with backticks. Whatever stands between two stays code, and so is harmless."""
    parts = shorten(text, 1500).split("`")
    return "".join(code(part) if index % 2 else _spaced(part) for index, part in enumerate(parts)).strip()


def _spaced(text: str) -> str:
    """Escaped, and never empty, since two pieces of code must not touch."""
    return f"{' ' * text.startswith(' ')}{escape(text)}{' ' * text.endswith(' ')}" if text.strip() else " "


def _versions(plan: Plan) -> str:
    return escape(plan.installed if plan.installed == plan.target else f"{plan.installed} to {plan.target}")


def _finding(cluster: str, finding: Finding) -> str:
    state = "waived" if finding.waived else finding.severity
    where = f" in {code(shorten(cluster))}" if cluster else ""
    places = list(dict.fromkeys(f"{subject.file}:{subject.line}" for subject in finding.objects if subject.file))
    advice, _, commands = finding.advice.partition("\n")
    lines = [f"**{state}** {code(finding.id)}{where}: {_prose(finding.message)}", ""]
    lines += [f"- {code(shorten(place))}" for place in places[:_MOST_PLACES]]
    lines += [f"- and {len(places) - _MOST_PLACES:,} more"] if len(places) > _MOST_PLACES else []
    lines += (
        [f"- The name is trusted by {escape(shorten(listing(finding.evidence, 6), 1000))}."] if finding.evidence else []
    )
    lines += [f"- {_prose(advice)}"] if advice else []
    lines += [f"- To go on all the same, pass {code(finding.consent.option)}."] if finding.consent else []
    lines += ["", fenced(commands[:2000])] if commands else []
    return "\n".join(lines).rstrip()


def _size(text: str) -> int:
    return len(text.encode())


def _within(blocks: list[str], room: int, noun: str, separator: str = "\n\n") -> str:
    """As many whole blocks as fit, and how many did not."""
    kept = []
    for block in blocks:
        if (room := room - _size(block) - len(separator)) < 0:
            break
        kept.append(block)
    rest = len(blocks) - len(kept)
    return separator.join(kept) + (f"\n\n{count(rest, f'more {noun}')} did not fit. `-o json` has all." if rest else "")


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _diff(diff: str, room: int) -> str:
    block = fenced(diff, "diff")
    return block if _size(block) <= room else "It is too long to show. `xpmigrate fix . --diff` prints it."


def _sections(plans: Mapping[str, Plan], diff: str) -> Iterator[str]:
    """Each section has a share of the room, and the shares add up to less than the limit."""
    yield f"### {_TITLES[worst(plans.values()).verdict]}"
    if len(plans) == 1:
        yield f"Crossplane {_versions(*plans.values())}"
    else:
        ordered = sorted(plans.items(), key=lambda item: WORST_FIRST.index(item[1].verdict))
        rows = [f"| {code(shorten(name))} | {_versions(plan)} | {plan.verdict} |" for name, plan in ordered]
        yield "| Cluster | Crossplane | Verdict |\n|---|---|---|\n" + _within(rows, 6_000, "cluster", "\n")
    findings = [(name, finding) for name, plan in plans.items() for finding in plan.findings]
    if blockers := [_finding(*entry) for entry in findings if entry[1].blocks]:
        yield _within(blockers, 24_000, "blocker")
    unchecked = {
        entry: f"- {code(shorten(entry.what))}: {_prose(entry.why)}"
        for plan in plans.values()
        for entry in plan.unchecked
    }
    if needed := [line for entry, line in unchecked.items() if entry.matters]:
        yield "**Could not be checked**\n\n" + _within(needed, 6_000, "item", "\n")
    if diff:
        yield f"**The fix**, as `xpmigrate fix` makes it:\n\n{_diff(diff, 15_000)}"
    if others := [_finding(*entry) for entry in findings if not entry[1].blocks]:
        yield _folded(f"{count(len(others), 'finding')} not blocking", _within(others, 10_000, "finding"))
    if listed := [line for entry, line in unchecked.items() if not entry.matters]:
        yield _folded("Not checked", _within(listed, 2_000, "item", "\n"))


def comment(plans: Mapping[str, Plan], diff: str = "") -> str:
    return "\n\n".join([*_sections(plans, diff), MARKER]) + "\n"
