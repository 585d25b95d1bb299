"""Progress on stderr: live in a terminal, and one line an event in a log."""

import sys
import time
from typing import Self

from xpmigrate.model.events import Event
from xpmigrate.model.text import listing, printable
from xpmigrate.reports.styled import Line, emit, wants_colour

# A log that is silent for long looks like a hang, and some CI systems end the job for it.
_REPEAT_SECONDS = 30
_QUIET_SECONDS = 2
_MOST_ROWS = 12
_MOST_REASONS = 3
_LABELS = {
    "stage-started": ("", "bold"),
    "step-done": ("ok ", "green"),
    "stage-failed": ("failed: ", "bold red"),
    "notice": ("   note: ", "cyan"),
}


def _heading(event: Event) -> str:
    ready = (
        f" ({max(0, event.total - len(event.waiting_for))} of {event.total} ready)"
        if event.total > 1 and event.waiting_for
        else ""
    )
    return f"{event.message}{ready}"


def _by_reason(event: Event) -> dict[str, list[str]]:
    """Crossplane's own words, in brackets, differ from one package and one moment to the next."""
    groups: dict[str, list[str]] = {}
    for name, why in event.waiting_for.items():
        groups.setdefault(why.partition(" (")[0], []).append(name)
    return groups


def _reasons(event: Event) -> str:
    groups = sorted(_by_reason(event).values(), key=len, reverse=True)
    told = [f"{listing(names, 2)}: {event.waiting_for[names[0]]}" for names in groups[:_MOST_REASONS]]
    untold = sum(map(len, groups[_MOST_REASONS:]))
    return "; ".join([*told, f"{untold} more for other reasons"] if untold else told)


class Log:
    def __init__(self) -> None:
        self._last: tuple[float, Event | None] = (0.0, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def clear(self) -> None:
        """Make way for a prompt."""

    def __call__(self, event: Event) -> None:
        said_at, said = self._last
        text, (prefix, style) = event.message, _LABELS.get(event.event, ("", ""))
        if event.event == "waiting":
            same = said is not None and (said.event, _by_reason(said)) == (event.event, _by_reason(event))
            if time.monotonic() - said_at < (_REPEAT_SECONDS if same else _QUIET_SECONDS):
                return
            reasons = _reasons(event)
            text = f"  {_heading(event)}{f'. {reasons}' if reasons else ''}"
        elif event.event in ("step-done", "finished"):
            return
        self._last = time.monotonic(), event
        emit([Line(" ".join(f"{event.time[11:19]} {prefix}{text}".split("\n")), style, verbatim=True)], sys.stderr)


class Live(Log):
    """Finished steps scroll by, above a spinner with what the present one waits for."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live as Display
        from rich.spinner import Spinner

        self._console = Console(stderr=True, no_color=not wants_colour(sys.stderr), highlight=False)
        self._display = Display(
            console=self._console, transient=True, refresh_per_second=8, redirect_stdout=False, redirect_stderr=False
        )
        self._spinner = Spinner("line")
        self._started = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        self._display.stop()

    def __call__(self, event: Event) -> None:
        from rich.console import Group
        from rich.padding import Padding
        from rich.table import Table
        from rich.text import Text

        message = printable(event.message)
        if event.event in ("step-started", "waiting"):
            self._started = time.monotonic() if event.event == "step-started" else self._started
            self._spinner.update(text=Text(printable(_heading(event))))
            rows = [
                Text.assemble(printable(name), (f": {printable(why)}", "dim"))
                for name, why in list(event.waiting_for.items())[:_MOST_ROWS]
            ]
            rows += (
                [Text(f"and {len(event.waiting_for) - _MOST_ROWS} more", "dim")]
                if len(event.waiting_for) > _MOST_ROWS
                else []
            )
            self._display.update(Group(self._spinner, Padding(Group(*rows), (0, 0, 0, 4))))
            self._display.start()
            return
        self._display.update("")
        if event.event != "finished":
            label, style = _LABELS[event.event]
            seconds = f"  {time.monotonic() - self._started:.1f}s" if event.event == "step-done" else ""
            row = Table.grid()
            row.add_row(Text(label, style), Text.assemble(message, (seconds, "dim")))
            self._console.print(row if label else Text(message, style))
