"""Times the commands that need no cluster: start-up, and the review of a generated repository beside pluto."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import yaml
from timing import XPMIGRATE, race

from tests.review import repos

APPLICATION = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "Application",
    "metadata": {"name": "crossplane"},
    "spec": {
        "source": {"repoURL": "https://charts.crossplane.io/stable", "chart": "crossplane", "targetRevision": "2.3.4"}
    },
}


def manifest(number: int, chance: random.Random) -> dict[str, object]:
    """One file in fifty is Crossplane's own, a fifth are managed resources, and the rest are ordinary workloads."""
    metadata = {"name": f"thing-{number}", "labels": {"app": f"app-{number % 90}"}}
    settings = {f"setting{key}": chance.randbytes(12).hex() for key in range(chance.randint(3, 40))}
    if number % 100 == 0:
        spec: dict[str, object] = {"package": f"registry.example.org/acme/provider-p{number}:v1.0.0"}
        return {"apiVersion": "pkg.crossplane.io/v1", "kind": "Provider", "metadata": metadata, "spec": spec}
    if number % 100 == 1:
        spec = {"serviceAccountTemplate": {"metadata": {"labels": settings}}}
        return {
            "apiVersion": "pkg.crossplane.io/v1beta1",
            "kind": "DeploymentRuntimeConfig",
            "metadata": metadata,
            "spec": spec,
        }
    if number % 5 == 2:
        return {
            "apiVersion": "s3.aws.upbound.io/v1beta1",
            "kind": "Bucket",
            "metadata": metadata,
            "spec": {"forProvider": settings},
        }
    env = [{"name": key, "value": value} for key, value in settings.items()]
    container = {"name": "app", "image": "registry.example.org/app:1", "env": env}
    pod = {"serviceAccountName": f"app-{number % 90}", "containers": [container]}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"template": {"spec": pod}}}


def repository(folder: Path, files: int) -> Path:
    chance = random.Random(files)
    for number in range(files):
        path = folder / f"team-{number % 30}" / f"app-{number // 150}" / f"{number}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.dump(manifest(number, chance) if number else APPLICATION, Dumper=yaml.CSafeDumper))
    return folder


def fleet(folder: Path, files: int) -> Path:
    """A Git repository with 16 clusters, a pinned provider in each for every 300 files, and one cluster's bump."""
    repository(folder, files)
    (folder / "team-0/app-0/0.yaml").unlink()
    for cluster in range(16):
        home, names = folder / "clusters" / f"c{cluster}", [f"c{cluster}-p{number}" for number in range(files // 300)]
        contents = {"core.yaml": repos.application("2.3.4")}
        contents |= {f"{name}.yaml": f"{repos.config(name, name)}---\n{repos.provider(name, name)}" for name in names}
        home.mkdir(parents=True)
        for name, text in (contents | {"kustomization.yaml": yaml.dump({"resources": list(contents)})}).items():
            (home / name).write_text(text)
    repos.Repo(folder).commit({})
    (folder / "clusters/c0/core.yaml").write_text(repos.application("2.4.0"))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pluto", metavar="PATH")
    parser.add_argument("--repository", type=Path, help="also review this checkout against its HEAD")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    print("start-up")
    race(
        {
            "python": [sys.executable, "-c", ""],
            "--help": [XPMIGRATE, "--help"],
            "explain": [XPMIGRATE, "explain", "pinned-sa"],
        },
        args.rounds,
    )
    with tempfile.TemporaryDirectory() as scratch:
        versions, base = ("--installed", "2.3.4", "--to", "2.4"), ("--base", "HEAD")
        cases = {}
        for files in (2700, 27000):
            cases[f"{files:,} files"] = repository(Path(scratch) / f"plain-{files}", files), versions
            cases[f"{files:,} files, 16 clusters, --base"] = (
                fleet(Path(scratch) / f"fleet-{files}", files),
                base,
            )
        cases |= {"the given checkout": (args.repository, base)} if args.repository else {}
        for title, (folder, options) in cases.items():
            print(f"review of {title}")
            review = [XPMIGRATE, "upgrade", "--plan-only", *options, "--from", str(folder)]
            peer = {"pluto detect-files": [args.pluto, "detect-files", "-d", str(folder)]} if args.pluto else {}
            race({"xpmigrate": review, **peer}, args.rounds, codes=range(5))


if __name__ == "__main__":
    main()
