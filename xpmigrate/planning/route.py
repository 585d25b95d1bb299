"""From the installed version to the target, one minor at a time."""

import re
from collections.abc import Iterable

from xpmigrate.model.errors import BlockedError, UsageError
from xpmigrate.model.knowledge import Knowledge
from xpmigrate.model.versions import Version

# How far past the newest minor in plans/ a route may go, with consent.
_UNKNOWN_MINORS = 3


def parse_version(text: str) -> Version:
    try:
        if "." in text:
            return Version(text)
    except ValueError:
        pass
    raise UsageError(f"{text!r} is not a version: write 2.4, 2.4.2 or v2.4.2")


def names_a_minor(text: str) -> bool:
    return bool(re.fullmatch(r"v?\d+\.\d+", text.strip()))


def may_mean(text: str, version: Version) -> bool:
    """Whether `--to` agrees with a target that was settled earlier, when plans/ may have known other patches."""
    asked = parse_version(text)
    if names_a_minor(text):
        return asked.minor == version.minor
    return version in (asked, Version(f"{asked}-up.{version.upbound}"))


def _good_patch(knowledge: Knowledge, minor_name: str, installed: Version, via: Iterable[str] = ()) -> Version:
    chosen = next((text for text in via if parse_version(text).minor_name == minor_name), None)
    minor = knowledge.minors.get(minor_name)
    if chosen is None and minor and installed.upbound and minor.upbound_builds:
        return max(map(Version, minor.upbound_builds))
    return _same_distribution(Version(chosen or (minor.patch if minor else minor_name)), installed)


def _same_distribution(version: Version, installed: Version) -> Version:
    if version.upbound and not installed.upbound:
        raise BlockedError(
            f"{version} is Upbound's distribution and {installed} is not: xpmigrate does not move between them"
        )
    return Version(f"{version}-up.1") if installed.upbound and not (version.upbound or version.prerelease) else version


def resolve_target(knowledge: Knowledge, installed: Version, text: str | None) -> Version:
    """What `--to` means. A minor is its newest good patch, or the installed one if that is newer still."""
    if text is None:
        return max(installed, _good_patch(knowledge, knowledge.newest_verified.minor_name, installed))
    version = parse_version(text)
    if not names_a_minor(text):
        return _same_distribution(version, installed)
    patch = _good_patch(knowledge, version.minor_name, installed)
    return max(patch, installed) if patch.minor == installed.minor else patch


def minors_between(knowledge: Knowledge, lower: Version, higher: Version) -> list[str]:
    """The minors after `lower`'s, up to and including `higher`'s."""
    oldest, *_, newest = knowledge.minors
    major, last = Version(newest).minor
    beyond = [f"{major}.{last + step}" for step in range(1, _UNKNOWN_MINORS + 1)]
    names = [*knowledge.minors, *beyond]
    for version in (lower, higher) if lower.minor != higher.minor else ():
        if version.minor_name not in names:
            raise BlockedError(
                f"there is no route {'from' if version is lower else 'to'} {version.minor_name}: "
                f"xpmigrate knows the releases from {oldest} to {newest}, and that is not one of them"
            )
    between = [name for name in names if lower.minor < Version(name).minor <= higher.minor]
    for before, name in zip([lower.minor_name, *between], between, strict=False):
        if name in knowledge.minors and knowledge.minors[name].follows != before:
            raise BlockedError(
                f"there is no route from {before} to {name}: that release follows {knowledge.minors[name].follows}"
            )
    return between


def upgrade_route(knowledge: Knowledge, installed: Version, target: Version, via: Iterable[str] = ()) -> list[Version]:
    if target < installed:
        raise UsageError(f"{target} is older than the installed {installed}: use `xpmigrate rollback --to {target}`")
    if target == installed:
        return []
    on_the_way = minors_between(knowledge, installed, target)[:-1]
    minor = knowledge.minor(installed)
    if installed.minor != target.minor and minor and any(entry.patch_first for entry in minor.avoided(installed)):
        on_the_way.insert(0, minor.minor)
    return [*(_good_patch(knowledge, name, installed, via) for name in on_the_way), target]


def downgrade_route(
    knowledge: Knowledge, installed: Version, target: Version, via: Iterable[str] = ()
) -> list[Version]:
    on_the_way = reversed(minors_between(knowledge, target, installed)[:-1])
    return [*(_good_patch(knowledge, name, installed, via) for name in on_the_way), target]
