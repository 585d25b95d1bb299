"""The shell scripts of the GitHub action and of the manual's GitLab job, run as those services run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.controlplane.tools import CHECKOUT
from tests.review.repos import application, pinned

PROGRAMS = Path(sys.executable).parent


def bash(script, repo, **env):
    env = os.environ | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}", **env}
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=repo.path, env=env, check=False).returncode


@pytest.mark.parametrize(
    ("version", "paths", "verdict"),
    [("2.3.4", "", "ready"), ("2.4.0", "core.yaml\n\nconfig.yaml\ns3.yaml\n", "blocked"), ("2.4.0", "typo", "error")],
)
def test_the_action_compares_a_merge_commit_with_its_first_parent(repo, tmp_path, version, paths, verdict):
    repo.commit(pinned())
    repo.commit({"core.yaml": application(version), "README": "merged"})
    (tmp_path / "xpmigrate").symlink_to(PROGRAMS.parent)
    steps = yaml.safe_load((CHECKOUT / "action.yml").read_text())["runs"]["steps"]
    [review] = [step for step in steps if step.get("id") == "review"]
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repo.path, text=True).strip()
    inputs = dict.fromkeys(review["env"], "") | {"FROM": paths, "PULL_REQUEST_BASE": "a commit that was not fetched"}
    runner = {"GITHUB_REF": "refs/pull/1/merge", "GITHUB_SHA": head, "RUNNER_TEMP": str(tmp_path)}
    files = {name: str(tmp_path / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}

    assert bash(review["run"], repo, **inputs, **runner, **files) == 0
    assert (tmp_path / "GITHUB_OUTPUT").read_text() == f"verdict={verdict}\n"
    assert "<!-- xpmigrate-review -->" in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()


def test_the_gitlab_job_fails_on_a_harmful_merge_and_leaves_its_report(repo):
    repo.commit(pinned())
    repo.git("remote", "add", "origin", str(repo.path))
    repo.git("switch", "-qc", "bump")
    repo.commit({"core.yaml": application("2.4.0")})
    manual = (CHECKOUT / "docs/pull-requests.md").read_text()
    job = yaml.safe_load(re.search(r"## GitLab CI\s+```yaml(.*?)```", manual, re.S)[1])["crossplane"]
    _install, *script = job["script"]

    assert bash("\n".join(script), repo, CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main") == 3
    assert "pinned-sa" in repo.read(*job["artifacts"]["paths"])
