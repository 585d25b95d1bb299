"""Types the commands that the docs show into a terminal, word for word and in their order."""

import json
import re
import shlex
import sys
from pathlib import Path

import pexpect
import pytest

from tests.controlplane import scenarios
from tests.controlplane.objects import PKG, package
from tests.controlplane.plane import RUN_COMMANDS
from tests.controlplane.tools import CHECKOUT
from tests.e2e.support import PINS, is_well
from tests.e2e.test_gitops import declare_in_argo, merge_unpin
from tests.review import repos

pytestmark = pytest.mark.standin_only
FOLLOWED = ("README.md", "docs/usage.md", "docs/recovery.md", "docs/gitops.md", "docs/pull-requests.md")
ANSWERS = {"Upgrade to": "\r", "Who changes the Helm release": "\r", "steps?": "y\r"}


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    return re.findall(r"^(?:xpmigrate|kubectl|helm) .*", "".join(blocks), re.MULTILINE)


class Terminal:
    """Its `xpmigrate` is told of the tests' chart repository, and its kubeconfig has the contexts of the docs."""

    def __init__(self, plane, folder):
        self.folder, programs = folder, plane.scratch / "bin"
        programs.mkdir()
        extra = shlex.join(plane.command_line("upgrade")[4:])
        (programs / "xpmigrate").write_text(
            f'#!/bin/sh\ncase "$1" in {"|".join(RUN_COMMANDS)}) set -- "$@" {extra};; esac\n'
            f'exec {shlex.quote(sys.executable)} -m xpmigrate "$@"\n'
        )
        (programs / "xpmigrate").chmod(0o755)
        config = json.loads(Path(plane.kubeconfig).read_text())
        config["contexts"] += [config["contexts"][0] | {"name": name} for name in ("staging", "prod")]
        (plane.scratch / "contexts").write_text(json.dumps(config))
        env = plane.environment() | {"HOME": str(plane.scratch), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.env = env | {"PATH": f"{programs}:{env['PATH']}", "KUBECONFIG": str(plane.scratch / "contexts")}

    def type(self, line, code=0):
        arguments = ["-o", "pipefail", "-c", line]
        child = pexpect.spawn("bash", arguments, cwd=self.folder, env=self.env, encoding="utf-8", timeout=120)
        child.delaybeforesend = 0.2
        unanswered = dict(ANSWERS)
        while child.expect_exact([pexpect.EOF, *unanswered]):
            child.send(unanswered.pop(child.after))
        child.close()
        assert child.exitstatus == code, f"{line}\n{child.before}"
        return child.before

    def follow(self, page):
        return [self.type(line) for line in commands(CHECKOUT / page)]


def test_no_page_with_commands_is_left_out():
    pages = [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]
    assert {page for page in pages if commands(page)} == {CHECKOUT / name for name in FOLLOWED}


def test_the_readme_the_three_ways_and_recovery(plane, tmp_path):
    scenarios.clean(plane, "2.2.4")
    terminal = Terminal(plane, tmp_path)

    terminal.follow("docs/usage.md")
    assert is_well(plane, "2.4.3")
    assert (tmp_path / "runbook.md").read_text().startswith("# Ready")
    assert json.loads((tmp_path / "events.jsonl").read_text().splitlines()[-1])["event"] == "finished"

    *_, checkpoint = terminal.follow("docs/recovery.md")
    assert is_well(plane, "2.2.4")
    assert f"{PKG}/v1" in {item["apiVersion"] for item in json.loads(checkpoint)["value"]}

    terminal.follow("README.md")
    assert is_well(plane, "2.4.3")


def test_pull_requests_and_gitops(plane, tmp_path):
    scenarios.pinned(plane)
    # Into 2.4.3, only an account that is shared needs an edit.
    scenarios.add(plane, *(package(f"acme/{name}-twin", config=name) for name in PINS))
    terminal, repo = Terminal(plane, tmp_path), repos.Repo(tmp_path)
    chart = {
        "charts/providers/Chart.yaml": "{apiVersion: v2, name: providers, version: 1.0.0}",
        "charts/providers/templates/rds.yaml": repos.provider("rds", None, "{{ .Values.registry }}/acme/rds:v1.0.0"),
        "charts/providers/values.yaml": "registry: xpkg.example.org",
        ".xpmigrate.yaml": "exclude: [charts/providers]",
    }
    repo.commit({f"clusters/prod/{name}": text for name, text in repos.pinned().items()} | chart)
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    terminal.follow("docs/pull-requests.md")
    assert "serviceAccountName: provider-aws" in repo.read("clusters/prod/config.yaml")

    declare_in_argo(plane)
    start, after_the_edits, after_the_bump = commands(CHECKOUT / "docs/gitops.md")
    assert "serviceAccountName: provider-grafana" in terminal.type(start, 6)
    merge_unpin(plane)
    terminal.type(after_the_edits, 6)
    plane.helm_upgrade("2.4.3")
    terminal.type(after_the_bump)
    assert is_well(plane, "2.4.3")
