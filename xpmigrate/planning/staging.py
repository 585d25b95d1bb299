"""Releasing paused packages: one canary, then the rest in batches."""

from xpmigrate.model import lock
from xpmigrate.model.errors import UsageError
from xpmigrate.model.hop import Hop
from xpmigrate.model.packages import Package
from xpmigrate.model.steps import Activate, Phase, Step, Unpause, Wait
from xpmigrate.remedies.healing import refs

_CANARY = "Release the canary", "If it fails, no other pod has been touched."
_BATCH = "Release", "Each gets its new revision now."


def staged(hop: Hop) -> list[Package]:
    return [package for package in hop.snapshot.packages if not package.paused_by_user] if hop.remints else []


def choose_canary(hop: Hop) -> Package | None:
    """A package that matters little and is likely to show a fault."""
    candidates = [package for package in staged(hop) if package not in hop.snapshot.troubles]
    if name := hop.choices.canary:
        chosen = next((package for package in candidates if package.name == name), None)
        if chosen is None:
            raise UsageError(f"--canary {name} is not a healthy, unpaused package of this cluster")
        return chosen
    needed = lock.depended_on(hop.snapshot)

    def cost(package: Package) -> tuple[bool, bool, bool, bool, int, str]:
        # Only a pod can fail to start. Every pipeline may call a function, while a provider has only its own kinds.
        no_pod = not package.has_runtime or package.awaiting_activation
        return (
            no_pod,
            package.image.source in needed,
            package.kind != "Provider",
            package.config_name == "default",
            len(package.definitions),
            package.name,
        )

    return min(candidates, key=cost, default=None)


def release(hop: Hop, activation: Activate | None, canary: Package | None, fenced: bool) -> list[Step]:
    needed = lock.depended_on(hop.snapshot)
    # Dependencies go first: a new revision cannot start while one of its dependencies is between Lock entries.
    others = (package for package in staged(hop) if package is not canary)
    rest = sorted(others, key=lambda package: package.image.source not in needed)
    size = hop.choices.batch_size or len(rest) or 1
    batches = [rest[start : start + size] for start in range(0, len(rest), size)]
    named = [("canary", [canary])] if canary else []
    named += [(str(number), batch) for number, batch in enumerate(batches, 1)]
    steps: list[Step] = []
    for name, batch in named:
        title, why = _CANARY if name == "canary" else _BATCH
        steps.append(Unpause(id=f"release:{name}", phase=Phase.RELEASE, title=title, why=why, items=refs(batch)))
        if activation and (manual := tuple(ref for ref in refs(batch) if ref in activation.items)):
            steps.append(activation.but(id=f"activate:{name}", items=manual))
        # The hop's own gate follows the last batch, unless the fence has to come down in between.
        if fenced or name != named[-1][0]:
            why = "Nothing more is released until then."
            steps.append(
                Wait(
                    id=f"released:{name}",
                    phase=Phase.RELEASE,
                    title="Wait for Healthy",
                    why=why,
                    gate="packages",
                    items=refs(batch),
                    reminted=renames(hop),
                    settle=name == "canary",
                )
            )
    return steps


def renames(hop: Hop) -> bool:
    """Whether every revision is known to get a new name."""
    return hop.is_upgrade and hop.minor is not None and hop.minor.remints == "yes"
