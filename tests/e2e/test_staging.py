import threading

import pytest

from tests.controlplane import scenarios
from tests.controlplane.objects import PAUSED, crd, name_of, package, pause, resource
from tests.controlplane.proxy import Fault
from tests.e2e.support import accounts, accounts_in_use, exits, is_well, said, uids, writes_since

TO_242 = ("upgrade", "--to", "2.4.2", "--yes")


def test_an_aliased_dependency_is_not_duplicated_going_up_or_down(plane):
    scenarios.alias(plane)
    packages, definitions = uids(plane, "Provider"), uids(plane, "CustomResourceDefinition")
    for command, version in ((TO_242, "2.4.2"), (("rollback", "--yes"), "2.3.4")):
        exits(0, plane.xpmigrate(*command))
        assert is_well(plane, version)
        assert uids(plane, "Provider") == packages
        assert uids(plane, "CustomResourceDefinition") == definitions
        assert set(accounts(plane)) == accounts_in_use(plane)


def test_a_manually_activated_package_runs_after_the_hop_and_after_its_rollback(plane):
    scenarios.manual(plane)
    exits(0, plane.xpmigrate(*TO_242, "--batch-size", "1"))
    assert is_well(plane, "2.4.2")
    exits(0, plane.xpmigrate("rollback", "--yes"))
    assert is_well(plane, "2.3.4")


def test_a_paused_revision_blocks_until_unpausing_it_is_accepted(plane):
    scenarios.paused_revision(plane)
    mark = plane.audit_mark()
    assert "--accept paused-revision" in said(exits(3, plane.xpmigrate(*TO_242)))
    assert writes_since(plane, mark) == []

    exits(0, plane.xpmigrate(*TO_242, "--accept", "paused-revision"))
    assert is_well(plane, "2.4.2")


def test_a_failed_canary_leaves_every_other_pod_untouched(plane):
    scenarios.pinned(plane)
    others = {name: uid for name, uid in plane.package_pods().items() if name != "acme-provider-plain"}
    plane.crash_next_pod("acme-provider-plain")

    result = plane.xpmigrate(
        *TO_242, "--canary", "acme-provider-plain", "--timeout", "6s" if plane.timeout < 60 else "90s"
    )
    assert "its pod keeps crashing" in said(exits(4, result))
    assert is_well(plane, "2.3.4")
    assert plane.package_pods().items() >= others.items()


def test_what_was_paused_or_broken_beforehand_is_left_as_it_is(plane):
    scenarios.pinned(plane)
    plane.patch("Provider", "acme-provider-plain", pause())
    plane.apply(package("acme/provider-broken", tag="v1.0.0-crash"))
    plane.until(lambda: "CrashLoopBackOff" in str(plane.list("Pod")))
    pod = plane.package_pods()["acme-provider-plain"]

    result = exits(0, plane.xpmigrate(*TO_242))
    assert "keep their present revision: acme-provider-plain" in said(result)
    assert "not waited for: Provider acme-provider-broken" in said(result)
    assert plane.get("Provider", "acme-provider-plain")["metadata"]["annotations"][PAUSED] == "true"
    assert plane.package_pods()["acme-provider-plain"] == pod
    assert (plane.core_version(), set(plane.unhealthy())) == ("2.4.2", {"acme-provider-broken"})


def test_a_provider_that_gets_scaled_to_zero_passes_the_gate(plane):
    plane.install("2.3.4", {"provider": {"defaultActivations": []}})
    scenarios.add(plane, package("acme/provider-safe"))
    exits(0, plane.xpmigrate(*TO_242))
    assert is_well(plane, "2.4.2")
    plane.until(lambda: not plane.package_pods())


@pytest.mark.parametrize("columns", [["Synced", "Ready"], []], ids=["table", "no columns"])
def test_resources_that_get_worse_stop_the_run_without_a_rollback(plane, columns):
    def set_ready(name, ready):
        conditions = [{"type": "Synced", "status": "True"}, {"type": "Ready", "status": str(ready)}]
        plane.patch("Bucket", name, {"status": {"conditions": conditions}}, subresource="status")

    plane.install("2.4.0")
    plane.apply(crd("cloud.example.org", "Bucket", ["managed"], columns=columns))
    for name, ready in (("logs", True), ("assets", True), ("broken", False)):
        plane.apply(resource("cloud.example.org/v1beta1", "Bucket", name))
        set_ready(name, ready)
    proxy = plane.proxy(
        lambda r: Fault(before=lambda: set_ready("logs", False)) if r.is_write and "/deployments/" in r.path else None
    )

    result = exits(
        5,
        plane.xpmigrate(
            "upgrade", "--to", "2.4.2", "--yes", "--timeout", "4s" if plane.timeout < 60 else "40s", env=proxy.env
        ),
    )
    assert "1 resource got worse during the hop: Bucket logs is no longer" in said(result)
    assert plane.core_version() == "2.4.2"

    if columns:
        set_ready("logs", True)
    exits(0, plane.xpmigrate("resume", "--yes", *([] if columns else ["--waive", "resource-health"])))
    assert is_well(plane, "2.4.2")


@pytest.mark.standin_only
def test_a_hop_that_leaves_a_new_write_loop_does_not_pass(plane):
    plane.install("2.4.2")
    scenarios.add(plane, package("acme/provider-plain"))
    account, done = name_of(plane.current_revision("acme-provider-plain")), threading.Event()

    def flip():
        plane.until(lambda: plane.core_version() == "2.4.3")
        while not done.wait(0.05):
            for side in "ab":
                plane.patch("ServiceAccount", account, {"metadata": {"labels": {"side": side}}})

    writer = threading.Thread(target=flip)
    writer.start()
    try:
        result = plane.xpmigrate("upgrade", "--to", "2.4.3", "--yes", "--settle", "2s", "--on-failure", "stop")
    finally:
        done.set()
        writer.join()
    assert f"new write loop: ServiceAccount {account}" in said(exits(5, result))
