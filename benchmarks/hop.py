"""Times one hop beside `helm upgrade` and polling. It changes the cluster of $KUBECONFIG: use a throw-away one.

Every lap starts from the same state and waits for the same things, but not for a settling period. A hop that renames
revisions is also timed with xpmigrate's staging done by hand: pause, upgrade, release a canary, release the rest.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Collection
from statistics import median
from typing import Any

from timing import XPMIGRATE

PAUSED = "crossplane.io/paused"
# The steps in which xpmigrate only waits for Helm or for Crossplane.
THEIRS = ("core", "core-gate", "released:canary", "gate")


def run(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class State:
    def __init__(self, namespace: str) -> None:
        kinds = "providers.pkg.crossplane.io,deployments,pods,leases,clusterrolebindings"
        items = json.loads(run("kubectl", "get", kinds, "-n", namespace, "-o", "json"))["items"]
        self.named = {(item["kind"], item["metadata"]["name"]): item for item in items}
        self.providers = {name: item["status"] for (kind, name), item in self.named.items() if kind == "Provider"}
        self.revisions = {status["currentRevision"] for status in self.providers.values()}

    def led_by(self, version: str) -> bool:
        leases = (self.named["Lease", f"crossplane-leader-election-{role}"] for role in ("core", "rbac"))
        pods = (self.named.get(("Pod", lease["spec"].get("holderIdentity", "").partition("_")[0])) for lease in leases)
        return all(pod and pod["spec"]["containers"][0]["image"].endswith(version) for pod in pods)

    def is_well(self, provider: str, outgoing: Collection[str]) -> bool:
        """Healthy on the revision that it is to have, with a pod and a binding."""
        status = self.providers[provider]
        revision, conditions = status["currentRevision"], status.get("conditions", ())
        return bool(
            revision not in outgoing
            and {"Installed", "Healthy"} <= {entry["type"] for entry in conditions if entry["status"] == "True"}
            and self.named.get(("Deployment", revision), {}).get("status", {}).get("availableReplicas")
            and self.named.get(("ClusterRoleBinding", f"crossplane:provider:{revision}:system"), {}).get("subjects")
        )


class Laps:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.upgrade = [XPMIGRATE, "upgrade", "--to", args.to, "--chart-repo", args.chart_repo]
        plan = json.loads(run(*self.upgrade, "--plan-only", "-o", "json"))
        self.installed: str = plan["installed"]
        canaries = (step["detail"]["items"][0] for step in plan["steps"] if step["id"].endswith("/release:canary"))
        self.canary: str | None = next((ref["name"] for ref in canaries), None)

    def until(self, holds: Callable[[State], bool]) -> None:
        deadline = time.monotonic() + 600
        while not holds(State(self.args.namespace)):
            if time.monotonic() > deadline:
                raise SystemExit("the cluster did not become healthy")
            time.sleep(0.5)

    def by_hand(self, version: str, staged: bool = False) -> float:
        before, begun = State(self.args.namespace), time.perf_counter()
        outgoing = before.revisions if self.canary else ()
        annotate = ("kubectl", "annotate", "providers.pkg.crossplane.io")
        if staged:
            run(*annotate, "--all", f"{PAUSED}=true")
        chart = ("crossplane", "crossplane", "--repo", self.args.chart_repo, "--version", version)
        run("helm", "upgrade", *chart, "-n", self.args.namespace, "--reset-then-reuse-values")
        if staged and (canary := self.canary):
            self.until(lambda state: state.led_by(version))
            run(*annotate, canary, f"{PAUSED}-")
            self.until(lambda state: state.is_well(canary, outgoing))
            run(*annotate, "--all", f"{PAUSED}-")
        self.until(lambda state: state.led_by(version) and all(state.is_well(p, outgoing) for p in state.providers))
        return time.perf_counter() - begun

    def by_xpmigrate(self) -> dict[str, float]:
        command = [*self.upgrade, "--yes", "--settle", "0s", "--events", "-"]
        begun = time.perf_counter()
        started, spent = {}, {}
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            for event in map(json.loads, process.stderr or ()):
                step = event.get("step", "").partition("/")[2]
                if event["event"] == "step-started":
                    started[step] = time.perf_counter()
                elif event["event"] == "step-done":
                    spent[step] = time.perf_counter() - started[step]
        if process.returncode:
            raise SystemExit(f"xpmigrate exited with {process.returncode}")
        whole = time.perf_counter() - begun
        canary = {"  of which the canary": spent["released:canary"]} if self.canary else {}
        return {"xpmigrate": whole, **canary, "  of which its own": whole - sum(spent.get(step, 0) for step in THEIRS)}

    def go_back(self) -> None:
        """Old revisions are deleted, or a later lap would find its new ones ready-made."""
        self.by_hand(self.installed)
        revisions: list[Any] = json.loads(run("kubectl", "get", "providerrevisions", "-o", "json"))["items"]
        if old := [item["metadata"]["name"] for item in revisions if item["spec"]["desiredState"] == "Inactive"]:
            run("kubectl", "delete", "providerrevisions", *old)
        time.sleep(5)

    def round(self) -> dict[str, float]:
        times = {"helm upgrade, then polling": self.by_hand(self.args.to)}
        self.go_back()
        if self.canary:
            times["the same with a canary, by hand"] = self.by_hand(self.args.to, staged=True)
            self.go_back()
        times |= self.by_xpmigrate()
        self.go_back()
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", required=True)
    parser.add_argument("--chart-repo", required=True)
    parser.add_argument("--namespace", default="crossplane-system")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    laps = Laps(args)
    rounds = [laps.round() for _ in range(args.rounds)]
    print(f"{laps.installed} to {args.to}")
    for way in rounds[0]:
        times = [each[way] for each in rounds]
        print(f"  {way:34}{median(times):6.1f} s  ({', '.join(f'{lap:.1f}' for lap in times)})")


if __name__ == "__main__":
    main()
