"""Holds a run at a health gate, driven by watches."""

import time

from xpmigrate.churn.detector import Detector, Loop
from xpmigrate.clients.transport import ApiError
from xpmigrate.execution.checkpoints import LOOP_SAMPLE_SECONDS
from xpmigrate.execution.declared import verify_remedies
from xpmigrate.execution.work import Work
from xpmigrate.model import kinds
from xpmigrate.model.diagnosis import Trouble
from xpmigrate.model.errors import StepError, StopError, TemporaryError
from xpmigrate.model.fields import Json
from xpmigrate.model.objects import Ref
from xpmigrate.model.snapshot import Facts, Snapshot
from xpmigrate.model.steps import Disown, Wait
from xpmigrate.model.text import count, listing
from xpmigrate.model.versions import Version
from xpmigrate.planning.gates import WATCHED, Obstacle, obstacles
from xpmigrate.sources.mirror import Feed, Mirror

_HEARTBEAT_SECONDS = 3
_LONGEST_REST = 0.5
# The checkpoint's sample could have missed a slower loop, so only these can be laid at the stage's door.
_BLAMED_RATE = 2 / LOOP_SAMPLE_SECONDS


class Gate:
    def __init__(self, work: Work, step: Wait) -> None:
        self._work, self._step, self._session = work, step, work.session
        self._baseline = work.baseline
        # A rollback may well bring back a loop that a remedy had ended.
        self._watches_loops = step.gate == "healthy" and step.settle and work.stage.kind in ("hop", "repair")
        self._seconds = self._session.settings.settle if step.settle else 0
        if self._watches_loops and work.stage.kind == "repair":
            self._seconds = max(self._seconds, LOOP_SAMPLE_SECONDS)
        self._detector = Detector()
        self._hopeless_since: dict[Ref, float] = {}
        self._shown: dict[str, str] | None = None
        self._shown_at = 0.0
        self._fewest = float("inf")

    def hold(self) -> None:
        cluster, namespace = self._work.cluster, self._session.namespace
        cluster.discover()
        served = filter(None, map(cluster.kind, WATCHED[self._step.gate]))
        feeds = [Feed(kind, namespace, "table" if kind.name == kinds.MRD else "full") for kind in served]
        try:
            with Mirror(cluster, feeds, self._observe) as mirror:
                snapshot = self._until_steady(mirror)
        except ApiError as error:
            raise StopError(f"cannot tell whether the cluster is healthy: {error}") from None
        if self._step.gate == "healthy":
            verify_remedies(self._work)
            self._report(snapshot)

    def _observe(self, event: str, before: Json | None, after: Json) -> None:
        if self._watches_loops:
            self._detector.observe(event, before, after)

    def _until_steady(self, mirror: Mirror) -> Snapshot:
        deadline = time.monotonic() + self._session.settings.timeout
        clear_since: float | None = None
        looped = False
        while True:
            started = time.monotonic()
            snapshot = Snapshot(mirror.objects(), Facts(namespace=self._session.namespace))
            found = obstacles(snapshot, self._step, self._baseline)
            if broken := list(mirror.broken.values()):
                # With no view of the cluster there is nothing to hold against the hop.
                if started > deadline:
                    raise TemporaryError(str(broken[0]))
                found, self._hopeless_since = [Obstacle(Ref("API", "server"), Trouble("starting", str(broken[0])))], {}
            if found:
                clear_since = None
                self._give_up_if_hopeless(found, deadline)
            elif clear_since is None:
                clear_since, self._detector, self._hopeless_since = started, Detector(), {}
            if clear_since is not None and started - clear_since >= self._seconds and self._confirmed(deadline):
                if not (loops := self._new_loops()):
                    return snapshot
                if looped:
                    raise StepError(f"there is a new write loop: {loops[0].description}")
                looped, clear_since = True, None
            self._show(found, snapshot)
            # Rest for longer than that took, so that a storm of events does not take a whole core.
            self._session.pause(min(_LONGEST_REST, max(0.02, 4 * (time.monotonic() - started))))
            mirror.changed.wait(0.2)

    def _confirmed(self, deadline: float) -> bool:
        """A watch whose peer has gone silent looks like a quiet cluster, so a settled gate ends with a fresh read."""
        found = (
            obstacles(self._session.read(WATCHED[self._step.gate]), self._step, self._baseline) if self._seconds else []
        )
        if found:
            self._give_up_if_hopeless(found, deadline)
            self._session.pause(1)
        return not found

    def _new_loops(self) -> list[Loop]:
        loops = self._detector.loops()
        healed = {ref for step in self._work.record.begun() if isinstance(step, Disown) for ref in step.items}
        new = [loop for loop in loops if loop.ref in healed or loop.ref not in self._baseline.looping]
        blamed = [
            loop for loop in new if loop.writes_per_second >= _BLAMED_RATE or loop.pattern in ("ownership", "recreate")
        ]
        for loop in loops if not blamed else ():
            self._work.notice(f"A write loop that may be older than this run: {loop.description}.")
        return blamed

    def _give_up_if_hopeless(self, found: list[Obstacle], deadline: float) -> None:
        now = time.monotonic()
        # While others are still coming up, Crossplane may simply not have got round to this one.
        if len(found) < self._fewest:
            self._fewest, self._hopeless_since = len(found), {}
        # A crashing pod is Running now and then, so the clock keeps going for as long as anything is wrong with it.
        self._hopeless_since = {o.ref: self._hopeless_since[o.ref] for o in found if o.ref in self._hopeless_since}
        for obstacle in (o for o in found if o.trouble.patience is not None):
            if now - self._hopeless_since.setdefault(obstacle.ref, now) >= (obstacle.trouble.patience or 0):
                alike = sum(other.trouble.cause == obstacle.trouble.cause for other in found) - 1
                raise StepError(f"{obstacle}; likewise {count(alike, 'other')}" if alike else str(obstacle))
        if now > deadline:
            worst = sorted(found, key=lambda obstacle: obstacle.trouble.patience is None)
            raise StepError(f"not healthy after {self._session.settings.timeout:g}s. {listing(map(str, worst), 3)}")

    def _show(self, found: list[Obstacle], snapshot: Snapshot) -> None:
        waiting = {str(obstacle.ref): str(obstacle.trouble) for obstacle in found}
        if waiting != self._shown or time.monotonic() - self._shown_at > _HEARTBEAT_SECONDS:
            self._shown, self._shown_at = waiting, time.monotonic()
            awaited = (
                (package.ref for package in snapshot.packages) if self._step.gate == "healthy" else self._step.items
            )
            total = 0 if self._step.gate == "core" else len({*map(str, awaited), *waiting})
            message = self._step.title if waiting else f"Healthy; making sure that it lasts {self._seconds:g}s"
            self._session.say("waiting", message, step=self._step.id, waiting_for=waiting, total=total)

    def _report(self, snapshot: Snapshot) -> None:
        work, before = self._work, self._work.record.baseline
        if self._watches_loops and self._seconds and before and before.writes_per_second:
            work.notice(
                f"Repeated changes a second: {before.writes_per_second:g} before, "
                f"and {self._detector.writes_per_second():.3g} now."
            )
        minor = self._session.knowledge.minor(Version(work.stage.target))
        if self._step.settle and work.stage.kind == "hop" and before and minor and minor.remints == "no":
            moved = (
                p.name for p in snapshot.packages if before.revisions.get(str(p.ref)) not in (None, "", p.revision_name)
            )
            if names := listing(moved, 10):
                work.notice(f"{names} got a new revision during the hop. Its tag may have moved.")
