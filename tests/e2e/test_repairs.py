"""`repair` on each known way of being stuck."""

from tests.controlplane import scenarios
from tests.controlplane.objects import (
    REGISTRY,
    controller_of,
    dig,
    name_of,
    owners,
    package,
    pin,
    pod_template,
    resource,
    uid_of,
)
from tests.controlplane.scenarios import AWS_IDENTITY, add
from tests.e2e.support import uids, writes_since
from tests.e2e.test_remedies_v2 import pod_spec, succeed

MRD = "ManagedResourceDefinition"


def heals(plane, *options):
    version, crds = plane.core_version(), uids(plane, "CustomResourceDefinition")
    result = succeed(plane, version, "repair", *options)
    assert uids(plane, "CustomResourceDefinition") == crds
    return result


def blockers(plane, *options):
    """The blockers of a repair that must write nothing."""
    mark = plane.audit_mark()
    result = plane.xpmigrate("repair", "--yes", "-o", "json", *options)
    assert result.code == 3, result
    assert not writes_since(plane, mark)
    findings = result.json["findings"]
    return [finding for finding in findings if finding["severity"] == "blocker" and not finding["resolvedBy"]]


def test_the_duplicate_dependency_is_deleted(plane):
    scenarios.alias_stuck(plane)
    original = uid_of(plane.get("Provider", "provider-family-aws"))
    assert "Unhealthy beforehand" not in heals(plane).stderr
    assert plane.get("Provider", "upbound-provider-family-aws") is None
    assert uid_of(plane.get("Provider", "provider-family-aws")) == original


def test_a_manual_revision_is_activated_once_its_pending_deletes_are_allowed(plane):
    scenarios.manual_stuck(plane)
    held = {"finalizers": ["finalizer.managedresource.crossplane.io"]}
    plane.apply(resource("manual.example.org/v1beta1", "Widget", "database", held, spec={}))
    plane.delete("Widget.manual.example.org", "database")
    plane.until(lambda: "acme-provider-manual" not in plane.package_pods())

    [refusal] = blockers(plane)
    assert (refusal["id"], [item["name"] for item in refusal["objects"]]) == ("pending-deletes", ["database"])
    heals(plane, "--allow-pending-deletes")
    assert plane.current_revision("acme-provider-manual")["spec"]["desiredState"] == "Active"


def test_a_paused_revision_is_the_one_cause_and_is_unpaused_only_with_consent(plane):
    scenarios.paused_revision_stuck(plane)
    plane.until(lambda: all("already exists" in problem for problem in plane.unhealthy().values()))
    assert [finding["id"] for finding in blockers(plane)] == ["paused-revision"]
    heals(plane, "--accept", "paused-revision")


def test_a_stale_lock_entry_and_a_missing_config_are_mended(plane):
    plane.install("2.3.4")
    config = pin("cloud", annotations=AWS_IDENTITY)
    container = {"name": "package-runtime", "args": ["--poll=1h"], "env": [{"name": "TOKEN", "value": "s3cret-token"}]}
    config["spec"] |= pod_template(containers=[container])
    add(plane, config, package("acme/provider-cloud", "cloud", config="cloud"), package("acme/provider-plain", "plain"))
    account, pods = uid_of(plane.get("ServiceAccount", "cloud")), plane.package_pods()
    entries = plane.get("Lock", "lock")["packages"]
    plane.delete("DeploymentRuntimeConfig", "cloud")
    plane.patch("Lock", "lock", {"packages": [*entries, entries[0] | {"name": "gone-0123456789ab"}]})
    plane.until(plane.unhealthy)

    heals(plane)
    assert plane.get("Lock", "lock")["packages"] == entries
    [rebuilt] = dig(
        plane.get("DeploymentRuntimeConfig", "cloud"),
        "spec",
        "deploymentTemplate",
        "spec",
        "template",
        "spec",
        "containers",
    )
    assert (rebuilt["args"], rebuilt["env"]) == (container["args"], container["env"])
    assert pod_spec(plane, "cloud")["serviceAccountName"] == "cloud"
    assert uid_of(plane.get("ServiceAccount", "cloud")) == account
    assert plane.package_pods() == pods


def test_an_old_revision_gives_up_a_definition(plane):
    plane.install("2.3.4")
    add(plane, package("acme/provider-db", "db"))
    old = uid_of(plane.current_revision("db"))
    plane.patch("Provider", "db", {"spec": {"package": f"{REGISTRY}/acme/provider-db:v1.1.0"}})
    plane.until(lambda: controller_of(plane.get(MRD, "widgets.db.example.org")).get("uid") not in (old, None))
    plane.settle()
    new = plane.current_revision("db")
    references = [
        owner | {"controller": owner["uid"] == old} for owner in owners(plane.get(MRD, "widgets.db.example.org"))
    ]
    plane.patch(MRD, "widgets.db.example.org", {"metadata": {"ownerReferences": references}})
    plane.patch("ProviderRevision", name_of(new), {"metadata": {"annotations": {"example.org/look": "now"}}})
    plane.until(lambda: "already controlled" in plane.unhealthy().get("db", ""))

    heals(plane)
    definition = plane.get(MRD, "widgets.db.example.org")
    assert controller_of(definition)["uid"] == uid_of(new)
    assert old in (owner["uid"] for owner in owners(definition))


def test_a_crash_loop_and_a_pull_failure_are_left_to_a_person(plane):
    plane.install("2.3.4")
    plane.apply(
        package("acme/provider-a", "crashing", tag="v1.0.0-crash"), package("acme/provider-b", "absent", tag="missing")
    )
    plane.until(lambda: "CrashLoopBackOff" in str(plane.list("Pod")) and "unpack" in plane.unhealthy()["absent"])

    advice = {finding["objects"][-1]["name"]: finding["advice"] for finding in blockers(plane)}
    assert advice.keys() == {"crashing", "absent"}
    assert "kubectl logs crashing-" in advice["crashing"]
    assert "pull secret" in advice["absent"]
