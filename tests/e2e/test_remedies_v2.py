"""The remedies of the hop into 2.4, and their rollback."""

from tests.controlplane.objects import (
    REGISTRY,
    dig,
    external,
    image_config,
    name_of,
    owners,
    package,
    pin,
    resource,
    runtime_config,
    uid_of,
)
from tests.controlplane.scenarios import AWS_IDENTITY, add

RBAC = "rbac.authorization.k8s.io"
TOLERATIONS = [{"key": "dedicated", "operator": "Exists"}]


def succeed(plane, version, *args):
    result = plane.xpmigrate(*args, "--yes")
    assert result.code == 0, result
    assert plane.core_version() == version
    assert not plane.unhealthy()
    return result


def deployments_of(plane, name):
    revision = uid_of(plane.current_revision(name))
    return [item for item in plane.list("Deployment") if revision in (owner["uid"] for owner in owners(item))]


def pod_spec(plane, name):
    [deployment] = deployments_of(plane, name)
    return deployment["spec"]["template"]["spec"]


def test_accounts_and_hand_edits_outlive_the_remint(plane):
    plane.install("2.3.4")
    add(
        plane,
        pin("mirrored", annotations=AWS_IDENTITY),
        image_config("mirrored", "acme/provider-mirrored", "mirrored"),
        pin("halfway"),
        package("acme/provider-bound", "bound"),
        package("acme/provider-mirrored", "mirrored"),
        package("acme/provider-halfway", "halfway", config="halfway"),
    )
    bound = name_of(plane.current_revision("bound"))
    subjects = [{"kind": "ServiceAccount", "name": bound, "namespace": plane.namespace}]
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "view"}
    plane.patch("Deployment", bound, {"spec": {"template": {"spec": {"tolerations": TOLERATIONS}}}})
    # Unpinned by hand, which leaves the revision's owner reference on the account.
    add(
        plane,
        external("halfway", "halfway"),
        resource(f"{RBAC}/v1", "ClusterRoleBinding", "by-hand", roleRef=role, subjects=subjects),
    )
    accounts = {"bound": bound, "mirrored": "mirrored", "halfway": "halfway"}
    before = {name: plane.get("ServiceAccount", name) for name in accounts.values()}
    assert all(map(owners, before.values()))
    pinned = plane.get("DeploymentRuntimeConfig", "mirrored")["spec"]

    def runs_on_the_same_accounts():
        assert {name: pod_spec(plane, name)["serviceAccountName"] for name in accounts} == accounts
        for name, account in before.items():
            now = plane.get("ServiceAccount", name)
            assert uid_of(now) == uid_of(account)
            assert dig(now, "metadata", "annotations") == dig(account, "metadata", "annotations")

    succeed(plane, "2.4.0", "upgrade", "--to", "2.4.0", "--accept", "runtime-drift")
    runs_on_the_same_accounts()
    assert not any(owners(plane.get("ServiceAccount", name)) for name in before)
    assert name_of(plane.current_revision("bound")) != bound
    assert pod_spec(plane, "bound")["tolerations"] == TOLERATIONS
    assert not plane.get("DeploymentRuntimeConfig", "default").get("spec")

    succeed(plane, "2.3.4", "rollback")
    runs_on_the_same_accounts()
    assert plane.get("DeploymentRuntimeConfig", "mirrored")["spec"] == pinned
    assert plane.get("Provider", "bound")["spec"]["runtimeConfigRef"]["name"] == "default"
    assert pod_spec(plane, "bound")["tolerations"] == TOLERATIONS


def test_fixed_names_go_and_history_stays(plane):
    plane.install("2.3.4")
    names = {f"{kind}Template": {"metadata": {"name": "fixed"}} for kind in ("deployment", "service")}
    add(plane, runtime_config("named", names), package("acme/provider-named", "named", config="named"))
    add(plane, package("acme/provider-old", "old"))
    first = name_of(plane.current_revision("old"))
    plane.patch("Provider", "old", {"spec": {"package": f"{REGISTRY}/acme/provider-old:v1.1.0"}})
    plane.until(lambda: name_of(plane.current_revision("old") or {"metadata": {"name": first}}) != first)
    plane.settle()
    certificate = uid_of(plane.get("Secret", "named-tls-server"))

    assert plane.xpmigrate("upgrade", "--to", "2.4.2", "--yes").code == 3
    consents = ("--accept", "pinned-deployment", "--accept", "pinned-service")
    succeed(plane, "2.4.2", "upgrade", "--to", "2.4.2", *consents)
    revision = name_of(plane.current_revision("named"))
    assert list(map(name_of, deployments_of(plane, "named"))) == [revision]
    assert plane.get("Deployment", "fixed") is None
    assert revision in plane.get("Service", "named")["spec"]["selector"].values()
    assert uid_of(plane.get("Secret", "named-tls-server")) != certificate
    assert plane.get("ProviderRevision", first)

    succeed(plane, "2.3.4", "rollback")
    revision = name_of(plane.current_revision("named"))
    # With the Deployment's name pinned again, the revision that 2.4 left would keep deleting it.
    assert plane.get("DeploymentRuntimeConfig", "named")["spec"] == {"serviceTemplate": names["serviceTemplate"]}
    assert list(map(name_of, deployments_of(plane, "named"))) == [revision]
    assert revision in plane.get("Service", "fixed")["spec"]["selector"].values()
    assert plane.get("Provider", "old")["spec"]["revisionHistoryLimit"] == 1
