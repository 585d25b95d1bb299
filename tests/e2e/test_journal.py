import json
import random
import time

import pytest

from tests.controlplane import scenarios
from tests.controlplane.objects import name_of
from tests.e2e.support import UPGRADE, exits, said
from xpmigrate.clients.cluster import Cluster
from xpmigrate.clients.kubeconfig import Selection, resolve
from xpmigrate.execution.journal import CHUNK_BYTES, RUNS_KEPT, History, Journal
from xpmigrate.execution.session import Session
from xpmigrate.model.errors import StopError
from xpmigrate.model.journal import Run, Settings, StageRecord, StepRecord
from xpmigrate.model.plan import Choices
from xpmigrate.model.snapshot import Facts, Snapshot
from xpmigrate.model.versions import Version
from xpmigrate.planning.upgrade import plan_upgrade
from xpmigrate.sources.installation import find_core
from xpmigrate.sources.objects import to_obj
from xpmigrate.sources.plans import load_knowledge

pytestmark = pytest.mark.standin_only


def open_session(plane, listener=lambda _: None):
    cluster = Cluster(resolve(Selection(str(plane.kubeconfig))))
    return Session(cluster, load_knowledge(), find_core(cluster, None), listener)


def open_journal(plane):
    session = open_session(plane)
    return Journal(session, History(session.cluster, plane.namespace))


def run_of(number, stages=(), state="done"):
    return Run(
        number=number,
        kind="upgrade",
        installed="2.3.4",
        target="2.4.0",
        by="a test",
        started="",
        state=state,
        choices=Choices(),
        settings=Settings(),
        stages=list(stages),
    )


def test_it_holds_300_pinned_packages_released_one_by_one_and_a_checkpoint_of_several_megabytes(plane):
    plane.install("2.3.4")
    chance = random.Random(1)
    names = [f"provider-{chance.randbytes(16).hex()}" for _ in range(300)]
    items = [item for name in names for item in (scenarios.pin(name), scenarios.package(f"acme/{name}", name, name))]
    snapshot = Snapshot(map(to_obj, items), Facts(source="manifests", installed="2.3.4"))
    [stage] = plan_upgrade(snapshot, load_knowledge(), Choices(batch_size=1), [Version("2.4.0")]).stages
    done = {
        step.id: StepRecord("done", "someone on a runner (pid 12345)", "2027-01-02T03:04:05Z", "2027-01-02T03:04:06Z")
        for step in stage.steps
    }
    run, checkpoint = run_of(1, [StageRecord(stage, "done", done)]), chance.randbytes(3 * CHUNK_BYTES).hex()
    assert len(done) > 600

    journal = open_journal(plane)
    journal.save(run)
    journal.keep((1, 0), "objects", checkpoint)

    again = open_journal(plane)
    assert again.history.runs == [run]
    assert again.recall((1, 0), "objects") == checkpoint
    plane.delete("Secret", "xpmigrate-run-1-stage-0-objects-2")
    with pytest.raises(StopError, match="is damaged"):
        again.recall((1, 0), "objects")


def test_history_is_bounded_and_an_unfinished_run_is_never_dropped(plane):
    plane.install("2.3.4")
    journal = open_journal(plane)
    for number in range(1, RUNS_KEPT + 4):
        journal.save(run_of(number, state="stopped" if number == 2 else "done"))
        journal.keep((number, 0), "objects", [])
    journal.forget_old_runs()

    assert [run.number for run in open_journal(plane).history.runs] == [2, *range(4, RUNS_KEPT + 4)]
    plane.until(
        lambda: sum(name_of(secret).startswith("xpmigrate-") for secret in plane.list("Secret")) == RUNS_KEPT + 1
    )


def test_two_writers_cannot_overwrite_each_other(plane):
    plane.install("2.3.4")
    open_journal(plane).save(run_of(1, state="running"))
    first, second = open_journal(plane), open_journal(plane)
    first.save(run_of(1, state="done"))
    with pytest.raises(StopError, match="someone else has written"):
        second.save(run_of(1, state="stopped"))
    assert open_journal(plane).history.runs[0].state == "done"


def test_the_record_says_who_did_what_and_when(plane):
    scenarios.pinned(plane)
    assert exits(0, plane.xpmigrate("status", "-o", "json")).json["run"] is None
    result = exits(0, plane.xpmigrate(*UPGRADE, "--events", "-"))
    events = [json.loads(line) for line in result.stderr.splitlines()]

    [stage] = exits(0, plane.xpmigrate("status", "-o", "json")).json["run"]["stages"]
    assert [event["step"] for event in events if event["event"] == "step-done"] == [
        step["id"] for step in stage["steps"]
    ]
    assert (events[-1]["event"], events[-1]["exitCode"]) == ("finished", 0)
    assert all(step["by"].startswith("admin on ") and step["started"] <= step["finished"] for step in stage["steps"])
    assert (
        "| Bring the core to 2.4.0 | done | admin on " in exits(0, plane.xpmigrate("status", "-o", "markdown")).stdout
    )

    plane.patch("ConfigMap", "xpmigrate-run-1", {"binaryData": {"run.json.gz": "AAAA"}})
    assert "is not a readable journal" in said(exits(1, plane.xpmigrate("status")))


def test_events_from_parallel_work_do_not_run_together(plane):
    def write_slowly(event):
        written.append(event.message)
        time.sleep(0.01)
        written.append("\n")

    plane.install("2.3.4")
    written, session = [], open_session(plane, write_slowly)
    session.each(lambda message: session.say("notice", message), "abcdefgh")
    assert sorted("".join(written).splitlines()) == list("abcdefgh")
