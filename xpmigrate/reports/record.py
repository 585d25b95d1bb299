"""A run from the journal: as text, as JSON, and as Markdown for a change ticket."""

from collections.abc import Iterator
from typing import NamedTuple

from xpmigrate.model.fields import Json
from xpmigrate.model.journal import Run, StageRecord
from xpmigrate.model.text import listing
from xpmigrate.reports.markdown import escape
from xpmigrate.reports.styled import Line

_STYLES = {"done": "green", "failed": "red", "started": "yellow", "pending": "dim"}


class Status(NamedTuple):
    run: Run | None
    runs: list[Run]
    installed: str
    # Who holds the lock, and the guards that are in place.
    holder: str | None
    guards: list[str]


def _steps(record: StageRecord) -> Iterator[Json]:
    for step in record.stage.steps:
        entry = record.steps.get(step.id)
        done = {name: getattr(entry, name, None) or None for name in ("by", "started", "finished", "error")}
        yield {"id": step.id, "description": step.description, "state": entry.state if entry else "pending", **done}


def _summary(run: Run) -> Json:
    return {
        name: getattr(run, name)
        for name in ("number", "kind", "state", "installed", "target", "by", "started", "updated", "message")
    }


def run_document(run: Run) -> Json:
    stages = [
        {
            "kind": r.stage.kind,
            "source": r.stage.source,
            "target": r.stage.target,
            "state": r.state,
            "undone": r.undone,
            "notices": r.notices,
            "steps": list(_steps(r)),
        }
        for r in run.stages
    ]
    return {**_summary(run), "stages": stages}


def status_document(status: Status) -> Json:
    return {
        "schemaVersion": 1,
        "installed": status.installed,
        "lockHolder": status.holder,
        "guards": status.guards,
        "run": status.run and run_document(status.run),
        "history": list(map(_summary, status.runs)),
    }


def _state(status: Status, run: Run) -> str:
    return "interrupted" if run.state == "running" and not status.holder else run.state


def _stage_title(record: StageRecord) -> str:
    return f"{record.stage.title.capitalize()}: {record.state}{', and undone' if record.undone != 'no' else ''}"


def _facts(status: Status) -> Iterator[str]:
    if status.installed:
        yield f"Crossplane {status.installed} is running."
    if status.holder:
        yield f"The lock is held by {status.holder}."
    if status.guards:
        yield f"Guards in place: {listing(status.guards, 8)}."
    if status.run:
        yield f"Started by {status.run.by} at {status.run.started}; last written at {status.run.updated}."
        yield from filter(None, [status.run.message])


def status_lines(status: Status, next_command: str) -> Iterator[Line]:
    run = status.run
    yield Line(f"Run {run.number}, {run.title}: {_state(status, run)}" if run else "No run is on record.", "bold")
    yield from map(Line, _facts(status))
    for record in run.stages if run else ():
        yield Line()
        yield Line(_stage_title(record), "bold")
        for step in _steps(record) if record.steps else ():
            text = f"{step['description']}{f': {error}' if (error := step['error']) else ''}"
            yield Line(
                text, _STYLES[step["state"]], label=f"{step['state']:8}{(step['started'] or '')[11:19]:9}", indent=2
            )
        yield from (Line(notice, "cyan", label="note: ", indent=2) for notice in record.notices)
    if others := [other for other in status.runs if other is not run]:
        yield Line()
        yield from (
            Line(f"Run {other.number}, {other.title}: {other.state}, {other.updated}", "dim")
            for other in reversed(others)
        )
    if next_command:
        yield Line()
        yield Line(next_command, "bold", label="Next: ", verbatim=True)


def status_markdown(status: Status) -> str:
    run = status.run
    blocks = [
        f"# {escape(f'Run {run.number}, {run.title}: {_state(status, run)}')}" if run else "# No run is on record",
        *map(escape, _facts(status)),
    ]
    for record in run.stages if run else ():
        columns = ("description", "state", "by", "started", "finished", "error")
        rows = [f"| {' | '.join(escape(step[name] or '') for name in columns)} |" for step in _steps(record)]
        blocks += [
            f"## {escape(_stage_title(record))}",
            "\n".join(["| Step | State | By | Started | Finished | Error |", "|---|---|---|---|---|---|", *rows]),
        ]
        blocks += filter(None, ["\n".join(f"- {escape(notice)}" for notice in record.notices)])
    return "\n\n".join(blocks) + "\n"
