"""Times plans on two of the tests' control planes, the second with ten times the packages and resources."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.controlplane.objects import crd, package, pin, resource
from tests.controlplane.standin.plane import StandInPlane, host

MANAGED_EACH, COMPOSITES_EACH = 170, 30


def grow(plane: StandInPlane, numbers: range) -> None:
    """Each provider has a pinned account, and so needs a remedy."""
    for number in numbers:
        plane.apply(pin(f"p{number}"), package(f"acme/provider-p{number}", config=f"p{number}"))
    plane.settle(timeout=900)
    settings = {f"field{field}": f"value-{field:020}" for field in range(30)}

    def fill(number: int) -> None:
        for index in range(MANAGED_EACH):
            spec = {"forProvider": settings}
            plane.api.create(resource(f"p{number}.example.org/v1beta1", "Widget", f"r{index}", spec=spec))
        for index in range(COMPOSITES_EACH):
            plane.api.create(resource("example.org/v1beta1", "XApp", f"p{number}-{index}", spec={}))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, numbers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to plan.py.")
    parser.add_argument("--packages", type=int, default=30, help="in the smaller one")
    args, others = parser.parse_known_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        host(Path(folder)) as running,
        StandInPlane(*running, Path(folder)) as plane,
    ):
        plane.install("1.20.11")
        plane.apply(crd("example.org", "XApp", ["composite"]))
        for numbers in (range(args.packages), range(args.packages, 10 * args.packages)):
            grow(plane, numbers)
            print(f"{numbers.stop} packages, {numbers.stop * (MANAGED_EACH + COMPOSITES_EACH):,} resources", flush=True)
            # In a process of its own, since a command's peak memory starts at its parent's.
            command = [sys.executable, Path(__file__).with_name("plan.py"), "--to", "2.4.0", *others]
            subprocess.run(command, env=os.environ | {"KUBECONFIG": str(plane.kubeconfig)}, check=True)


if __name__ == "__main__":
    main()
