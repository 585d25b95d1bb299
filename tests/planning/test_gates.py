import pytest

from tests.controlplane.objects import package
from xpmigrate.model.journal import Baseline
from xpmigrate.model.objects import Ref
from xpmigrate.model.snapshot import Facts, Snapshot
from xpmigrate.model.steps import Phase, Wait
from xpmigrate.planning.gates import obstacles
from xpmigrate.sources.objects import to_obj

GATE = Wait(
    id="gate", phase=Phase.RELEASE, title="", why="", gate="packages", items=(Ref("Provider", "acme-provider-b"),)
)


def lock_with_a_second_entry(state, annotations):
    def revision(name, desired, notes):
        metadata = {"name": name, "annotations": notes}
        return {
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": "ProviderRevision",
            "metadata": metadata,
            "spec": {"desiredState": desired},
        }

    entries = [{"name": name, "source": "example.org/acme/provider-a"} for name in ("old", "new")]
    lock = {
        "apiVersion": "pkg.crossplane.io/v1beta1",
        "kind": "Lock",
        "metadata": {"name": "lock"},
        "packages": entries,
    }
    refusal = {"type": "Healthy", "status": "False", "message": "node example.org/acme/provider-a already exists"}
    bystander = package("acme/provider-b") | {"status": {"conditions": [refusal]}}
    revisions = revision("old", state, annotations), revision("new", "Active", {})
    return Snapshot(map(to_obj, [lock, bystander, *revisions]), Facts())


@pytest.mark.parametrize(
    ("state", "annotations", "hopeless"),
    [("Inactive", {}, False), ("Active", {}, True), ("Inactive", {"crossplane.io/paused": "true"}, True)],
    ids=["a hand-over under way", "two live packages", "a paused revision"],
)
def test_a_repeated_lock_entry_holds_the_gate_and_fails_it_only_if_it_will_stay(state, annotations, hopeless):
    bystander, lock = obstacles(lock_with_a_second_entry(state, annotations), GATE, Baseline())
    assert (lock.trouble.patience is not None) == hopeless
    assert ("twice" in bystander.trouble.reason) == hopeless
    assert "already exists" in str(bystander)
