"""Rehearses a run's Helm steps: every chart must render, and none may drop what a post-renderer added."""

from collections.abc import Iterator
from typing import Any

from xpmigrate.clients.releases import Revision
from xpmigrate.execution.release import history
from xpmigrate.execution.session import Session
from xpmigrate.model.errors import BlockedError, XpmigrateError
from xpmigrate.model.fields import Json, Path, changed, dig, dotted, is_hollow
from xpmigrate.model.objects import Ref
from xpmigrate.model.plan import Choices
from xpmigrate.model.steps import Core
from xpmigrate.model.text import listing
from xpmigrate.sources.classify import is_object
from xpmigrate.sources.yamltext import compose, value_of


def rehearse(session: Session, cores: list[Core], choices: Choices) -> list[Json]:
    """The objects that Helm will apply."""
    revisions = history(session, cores[0])
    values = revisions[0].values
    upgrades: list[tuple[Core, Json]] = []
    for step in cores:
        values = changed(values, step.items)
        # `helm rollback` needs no chart: it applies the manifest that the history has.
        if not (step.rollback and any((old.version, old.values) == (step.version, values) for old in revisions)):
            upgrades.append((step, values))
    deployed = next((revision for revision in revisions if revision.status == "deployed"), None)
    if upgrades and deployed and "post-renderer" not in choices.waive:
        _refuse_to_drop_patches(session, cores[0].release, deployed)
    return [item for step, values in upgrades for item in _render(session, step, values)]


def _render(session: Session, step: Core, values: Json) -> Iterator[Json]:
    helm = session.helm
    try:
        archive = helm.pull(step.repository, step.chart, step.version)
    except XpmigrateError as error:
        raise XpmigrateError(
            f"cannot fetch the chart {step.chart} {step.version} from {step.repository}: {error}. "
            "Nothing was changed. --chart-repo names a mirror, and --via another patch"
        ) from None
    return _objects(helm.render(step.release, archive, values))


def _objects(manifest: str) -> Iterator[Json]:
    # Helm lets a template repeat a key.
    documents = (value_of(node, "the chart", unique_keys=False) for node in compose(manifest, "the chart"))
    return filter(is_object, documents)


def _refuse_to_drop_patches(session: Session, release: str, deployed: Revision) -> None:
    """Helm keeps no record of a post-renderer. It shows only in a manifest that the chart and values do not give."""
    again = session.helm.render(release, session.helm.pack(deployed.chart_files()), deployed.values)
    applied, plain = (
        {Ref(item["kind"], item["metadata"]["name"]): item for item in _objects(manifest)}
        for manifest in (deployed.manifest, again)
    )
    patches = [
        f"{dotted(path)} of {ref}" if path else str(ref)
        for ref in sorted({*applied, *plain})
        for path in _differences(applied.get(ref), plain.get(ref))
    ]
    if patches:
        raise BlockedError(
            f"the Helm release {release} differs from what its chart and values give, in {listing(patches, 5)}. "
            "That is the mark of a post-renderer, and an upgrade without it would undo its work. Nothing was changed. "
            "Pass --core external and upgrade as you usually do, or --waive post-renderer to give its changes up"
        )


def _differences(one: Any, other: Any, path: Path = ()) -> Iterator[Path]:
    """Only paths, since the values may be secret."""
    if isinstance(one, dict) and isinstance(other, dict):
        for key in {**one, **other}:
            yield from _differences(dig(one, key), dig(other, key), (*path, str(key)))
    elif one != other and not (is_hollow(one) and is_hollow(other)):
        yield path
