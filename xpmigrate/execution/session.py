"""What every part of a run shares: the cluster, the way to report, and the order to stop."""

import threading
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeVar

from xpmigrate.clients.cluster import Cluster
from xpmigrate.clients.helm import Helm
from xpmigrate.clients.retrying import in_parallel, retrying
from xpmigrate.model.errors import StopError
from xpmigrate.model.events import Event, EventKind
from xpmigrate.model.journal import Settings
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.objects import Obj
from xpmigrate.model.snapshot import Snapshot
from xpmigrate.model.versions import Version
from xpmigrate.planning.upgrade import collections_needed
from xpmigrate.sources.cluster import Reader

Item = TypeVar("Item")
Result = TypeVar("Result")

_PARALLEL_WRITES = 8
# Long enough for an API server to restart.
_RETRY_SECONDS = 60


class Session:
    def __init__(self, cluster: Cluster, knowledge: Knowledge, core: Obj, listener: Callable[[Event], None]) -> None:
        self.cluster, self.knowledge, self.core = cluster, knowledge, core
        self.namespace = core.namespace
        self.listener = listener
        self.settings = Settings()
        self.stopping = threading.Event()
        self._speaking = threading.Lock()

    def configure(self, settings: Settings) -> None:
        self.settings = settings
        self.cluster.retry_seconds = min(_RETRY_SECONDS, settings.timeout)

    @cached_property
    def helm(self) -> Helm:
        return Helm(self.cluster.access, self.namespace, max(self.settings.timeout, _RETRY_SECONDS))

    def now(self) -> str:
        return datetime.fromtimestamp(self.cluster.transport.server_time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def say(self, kind: EventKind, message: str, **details: Any) -> None:
        # Steps work on several objects at once, and two events must not run together on one line.
        with self._speaking:
            self.listener(Event(kind, self.now(), message, **details))

    def pause(self, seconds: float = 0) -> None:
        """A safe point: the only place where a signal takes effect."""
        if self.stopping.wait(seconds):
            raise StopError("stopped by a signal")

    def poll(self, seconds: float, interval: float) -> Iterable[None]:
        """Yields at once, and then every `interval` until `seconds` have passed."""
        deadline = time.monotonic() + seconds
        yield
        while (left := deadline - time.monotonic()) > 0:
            self.pause(min(interval, left))
            yield

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        return retrying(attempt, self.cluster.retry_seconds)

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return in_parallel(work, items, _PARALLEL_WRITES)

    def read(self, collections: Iterable[str]) -> Snapshot:
        """These collections as they are now. Unlike a plan, a run cannot go on without one of them."""
        snapshot = Reader(self.cluster, self.knowledge, self.core).read(collections)
        for gap in snapshot.facts.gaps:
            raise StopError(gap.why)
        return snapshot

    def survey(self, moves: Iterable[tuple[Version, Version]]) -> Snapshot:
        """A fresh snapshot with all that planning these moves needs."""
        self.cluster.discover()
        reader = Reader(self.cluster, self.knowledge, self.core)
        return reader.read(collections_needed(reader.read_for_planning(), self.knowledge, moves))
