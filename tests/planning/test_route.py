import pytest

from tests.checks.clusters import Cluster, knowledge
from xpmigrate.model.errors import BlockedError, UsageError
from xpmigrate.model.versions import Version
from xpmigrate.planning.route import may_mean, resolve_target, upgrade_route


def route(installed, to, via=()):
    target = resolve_target(knowledge(), Version(installed), to)
    return " ".join(map(str, upgrade_route(knowledge(), Version(installed), target, via)))


@pytest.mark.parametrize(
    ("installed", "to", "hops"),
    [
        ("1.14.9", "2.5", "1.15.6 1.16.5 1.17.6 1.18.5 1.19.3 1.20.11 2.0.8 2.1.8 2.2.4 2.3.4 2.4.3 2.5.0"),
        ("2.3.4", None, "2.4.3"),
        ("2.3.4", "v2.4.0", "2.4.0"),
        ("2.4.0", "2.4", "2.4.3"),
        ("2.4.9", "2.4", ""),
        ("2.4.3", "2.4.9", "2.4.9"),
        ("1.20.1", "2.0", "1.20.11 2.0.8"),
        ("1.18.0", "1.19", "1.18.5 1.19.3"),
        ("2.4.3", "2.5.0-rc.1", "2.5.0-rc.1"),
        ("2.4.0-rc.1", "2.4.0", "2.4.0"),
        ("1.19.3-up.1", "1.20", "1.20.10-up.1"),
        ("1.20.4-up.1", "1.20.4-up.2", "1.20.4-up.2"),
        ("2.4.3", "2.6", "2.5.0 2.6.0"),
    ],
)
def test_one_minor_at_a_time_through_good_patches(installed, to, hops):
    assert route(installed, to) == hops


def test_via_chooses_a_patch_on_the_way():
    assert route("2.2.4", "2.4", ["2.3.5"]) == "2.3.5 2.4.3"


@pytest.mark.parametrize(
    ("installed", "to", "error", "words"),
    [
        ("1.13.2", "1.15", BlockedError, "no route from 1.13"),
        ("1.20.11", "1.21.0-rc.0", BlockedError, "no route to 1.21"),
        ("2.4.3", "3.0", BlockedError, "no route to 3.0"),
        ("2.3.4", "2.4.0-up.1", BlockedError, "Upbound"),
        ("2.4.3", "2.3", UsageError, "rollback"),
        ("2.3.4", "latest", UsageError, "not a version"),
    ],
)
def test_what_is_refused(installed, to, error, words):
    with pytest.raises(error, match=words):
        route(installed, to)


@pytest.mark.parametrize(
    ("to", "target", "agrees"),
    [
        ("2.4", "2.4.0", True),
        ("v2.4.2", "2.4.2", True),
        ("1.20.4", "1.20.4-up.1", True),
        ("1.2", "1.20.11", False),
        ("1.20.1", "1.20.11", False),
        ("2.5.0", "2.5.0-rc.1", False),
    ],
)
def test_a_version_agrees_with_a_settled_target_by_its_numbers(to, target, agrees):
    assert may_mean(to, Version(target)) is agrees


def test_a_clean_cluster_has_no_finding_but_its_old_account_on_the_whole_route():
    cluster = Cluster("1.17.6")
    cluster.install()
    assert [finding.id for finding in cluster.plan("2.4.3").findings] == ["orphaned-sa"]
