import json

import jsonschema
import pytest

from tests.controlplane import scenarios
from tests.controlplane.objects import crd, name_of, owners, package, pin, resource, uid_of
from tests.controlplane.tools import CHECKOUT
from tests.e2e.support import (
    PINS,
    UPGRADE,
    accounts,
    accounts_in_use,
    configs,
    edit_values,
    exits,
    findings,
    helm_history,
    helm_values,
    is_well,
    said,
    writes_since,
)


@pytest.mark.parametrize("helm", [3, 4])
def test_pinned_accounts_survive_the_hop_and_its_rollback(plane, helm):
    values = {"args": ["--debug"], "extraEnvVarsCrossplane": {"NUMBER": "012345678901", "WORD": "on"}}
    scenarios.pinned(plane, helm=helm, namespace="platform", release="control-plane", values=values)
    before, pinned = configs(plane), {name: uid_of(accounts(plane)[name]) for name in PINS}

    result = exits(0, plane.xpmigrate(*UPGRADE))
    assert is_well(plane, "2.4.0")
    assert {name: (uid_of(a), owners(a)) for name, a in accounts(plane).items() if name in PINS} == {
        name: (uid, []) for name, uid in pinned.items()
    }
    assert set(accounts(plane)) == accounts_in_use(plane)
    assert helm_values(plane) == values
    assert "declare version 2.4.0" in said(result)

    mark = plane.audit_mark()
    assert "nothing to do" in exits(0, plane.xpmigrate(*UPGRADE)).stdout
    assert writes_since(plane, mark) == []

    result = exits(0, plane.xpmigrate("rollback", "--yes"))
    assert result.stdout.count("new UID") == 1
    assert is_well(plane, "2.3.4")
    assert configs(plane) == before
    assert {name: uid_of(accounts(plane)[name]) for name in PINS} == pinned
    assert set(accounts(plane)) == accounts_in_use(plane)
    assert helm_history(plane)[-1]["description"] == "Rollback to 1"
    assert "nothing to roll back" in exits(0, plane.xpmigrate("rollback", "--yes")).stdout


def test_drop_name_prunes_the_old_accounts_and_a_rollback_brings_them_back(plane):
    scenarios.pinned(plane)
    plane.patch("ServiceAccount", "provider-grafana", {"metadata": {"labels": {"team": "observability"}}})
    before = configs(plane)

    exits(0, plane.xpmigrate(*UPGRADE, "--unpin", "drop-name"))
    assert is_well(plane, "2.4.0")
    assert set(accounts(plane)) == {name_of(plane.current_revision(name_of(item))) for item in plane.packages()}

    result = exits(0, plane.xpmigrate("rollback", "--yes"))
    assert is_well(plane, "2.3.4")
    assert configs(plane) == before
    account = accounts(plane)["provider-grafana"]
    assert account["metadata"]["labels"]["team"] == "observability"
    assert uid_of(account) in said(result)
    assert set(accounts(plane)) == accounts_in_use(plane)


def test_orphaned_accounts_that_the_hop_takes_into_use_again_are_not_pruned(plane):
    plane.install("2.3.4")
    # With room in their history the packages are not edited, and so get the same revisions each time.
    scenarios.add(plane, *(package(f"acme/provider-{name}", revisionHistoryLimit=5) for name in "ab"))
    for version in ("2.4.2", "2.3.4"):
        plane.helm_upgrade(version)
        plane.catch_up()
        plane.settle()
    before = {uid_of(account) for account in accounts(plane).values()}

    result = exits(0, plane.xpmigrate("upgrade", "--to", "2.4.2", "--yes"))
    assert set(accounts(plane)) == accounts_in_use(plane)
    assert {uid_of(account) for account in accounts(plane).values()} < before
    assert result.stdout.count("Not deleted") == 1


def test_repair_ends_the_fight_over_a_shared_account(plane):
    scenarios.shared(plane)
    pods, uid = plane.package_pods(), uid_of(accounts(plane)["provider-gcp"])
    assert plane.writes_per_second() > 5

    mark = plane.audit_mark()
    refused = exits(3, plane.xpmigrate("repair", "--yes", "--unpin", "drop-name"))
    assert "iam.gke.io/gcp-service-account" in said(refused)
    assert writes_since(plane, mark) == []

    result = exits(0, plane.xpmigrate("repair", "--yes"))
    account = accounts(plane)["provider-gcp"]
    assert plane.writes_per_second() == 0
    assert (uid_of(account), owners(account), plane.package_pods()) == (uid, [], pods)
    assert account["metadata"]["annotations"].items() >= scenarios.GCP_IDENTITY.items()
    assert "before, and 0 now" in said(result)


def test_repair_heals_a_cluster_that_a_plain_upgrade_left_stuck(plane):
    scenarios.pinned_stuck(plane)
    plan = exits(0, plane.xpmigrate("repair", "--plan-only", "-o", "json"))
    [stuck] = [finding for finding in plan.json["findings"] if finding["id"] == "stuck-revision"]
    assert "an old revision still controls its ServiceAccount" in stuck["message"]

    exits(0, plane.xpmigrate("repair", "--yes"))
    assert is_well(plane, "2.4.0")


def test_a_clean_cluster_is_planned_by_reading_and_its_account_is_left_alone(plane, tmp_path):
    scenarios.clean(plane)
    mark = plane.audit_mark()
    live = exits(0, plane.xpmigrate("upgrade", "--to", "2.4", "--plan-only", "-o", "json"))
    exits(0, plane.xpmigrate("snapshot", "--out", tmp_path / "cluster.json.gz"))
    assert {request.verb for request in plane.requests_since(mark)} == {"get", "list"}
    assert (live.json["verdict"], live.json["route"], findings(live, "blocker")) == ("ready", ["2.4.3"], [])

    jsonschema.validate(live.json, json.loads((CHECKOUT / "docs/schemas/plan.schema.json").read_text()))

    offline = plane.xpmigrate(
        "upgrade",
        "--to",
        "2.4",
        "--plan-only",
        "-o",
        "json",
        "--from",
        tmp_path / "cluster.json.gz",
        env={"KUBECONFIG": None},
    )
    assert exits(0, offline).stdout == live.stdout

    exits(0, plane.xpmigrate(*UPGRADE))
    assert is_well(plane, "2.4.0")
    assert not [r for r in writes_since(plane, mark) if (r.resource, r.name) == ("serviceaccounts", "provider-aws")]


def test_planning_takes_no_more_requests_with_more_managed_kinds(plane):
    def requests():
        proxy = plane.proxy()
        exits(0, plane.xpmigrate("upgrade", "--to", "2.4", "--plan-only", env=proxy.env))
        return len(proxy.requests)

    scenarios.clean(plane)
    few = requests()
    plane.apply(*(crd("many.example.org", f"Thing{number}", ["managed"]) for number in range(10)))
    plane.until(lambda: plane.list("Thing9") == [])
    assert requests() == few <= 60


def test_an_image_that_cannot_be_pulled_rolls_back_by_itself(plane):
    scenarios.pinned(plane)
    pods = plane.package_pods()
    plane.break_image("2.4.0")

    result = exits(4, plane.xpmigrate(*UPGRADE))
    assert "not healthy after" not in said(result), "it must not wait for the time-out"
    assert "its image cannot be pulled" in said(result)
    assert "on Crossplane 2.3.4" in said(result)
    assert is_well(plane, "2.3.4")
    assert plane.package_pods() == pods
    # The verified remedy is kept, until a rollback is asked for.
    assert "serviceAccountTemplate" not in configs(plane)["provider-grafana"]
    exits(0, plane.xpmigrate("rollback", "--yes"))
    assert configs(plane)["provider-grafana"] == pin("provider-grafana")["spec"]


@pytest.mark.standin_only
def test_nothing_is_released_before_both_new_pods_lead(plane):
    scenarios.pinned(plane)
    plane.delay_lease(core=2, rbac=3)
    mark = plane.audit_mark()
    exits(0, plane.xpmigrate(*UPGRADE))

    requests = [r for r in plane.requests_since(mark, "") if r.is_write]
    takeovers = [n for n, r in enumerate(requests) if r.name.startswith("crossplane-leader-election")]
    patches = [n for n, r in enumerate(requests) if r.user_agent.startswith("xpmigrate") and r.resource == "providers"]
    assert len(takeovers) >= 2
    assert max(takeovers) < patches[2], "the first two patches pause, and the third releases the canary"


def test_a_config_in_extra_objects_is_edited_through_the_values(plane):
    plane.install("2.3.4")
    values = {"extraObjects": [resource("v1", "ConfigMap", "other", data={"a": "b"}), pin("provider-grafana")]}
    edit_values(plane, "2.3.4", values)
    scenarios.add(plane, package("acme/provider-grafana", config="provider-grafana"))
    mark = plane.audit_mark()

    exits(0, plane.xpmigrate(*UPGRADE))
    assert is_well(plane, "2.4.0")
    assert (
        helm_values(plane)["extraObjects"][1]["spec"]
        == configs(plane)["provider-grafana"]
        != values["extraObjects"][1]["spec"]
    )
    assert not [r for r in plane.requests_since(mark) if r.is_write and r.resource == "deploymentruntimeconfigs"]

    exits(0, plane.xpmigrate("rollback", "--yes"))
    assert is_well(plane, "2.3.4")
    assert helm_values(plane) == values
    assert configs(plane)["provider-grafana"] == values["extraObjects"][1]["spec"]


def test_the_runbook_can_be_followed_by_hand(plane):
    scenarios.pinned(plane)
    plan = exits(0, plane.xpmigrate("upgrade", "--to", "2.4.0", "--plan-only", "-o", "json")).json
    runbook = exits(0, plane.xpmigrate("upgrade", "--to", "2.4.0", "--plan-only", "-o", "markdown")).stdout

    for step in plan["steps"]:
        assert step["command"] in runbook
        if step["detail"]["action"] != "wait":
            exits(0, plane.shell(step["command"]))
        elif step["detail"]["gate"] == "core":
            plane.await_core("2.4.0")
        else:
            plane.catch_up()
    plane.settle()
    assert is_well(plane, "2.4.0")
    assert set(accounts(plane)) == accounts_in_use(plane)
