from tests.checks.clusters import Cluster
from xpmigrate.model.steps import Unpause


def test_after_the_canary_a_dependency_is_released_before_its_dependants():
    cluster = Cluster()
    family = cluster.install("family")
    for name in ("a", "b", "z"):
        cluster.install(name, depends_on=[family.entry["source"]])
    released = [step.items for step in cluster.plan("2.4.3").steps if isinstance(step, Unpause)]
    assert [[ref.name for ref in batch] for batch in released] == [["a"], ["family", "b", "z"]]
