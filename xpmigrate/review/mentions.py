"""Places outside Kubernetes objects that trust an account by name: IAM in Terraform, scripts, and cloud resources."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from xpmigrate.review.tree import MANIFESTS, File, Tree

_NAME = rb"[a-z0-9][a-z0-9.-]*"
_NAMESPACE = rb"(?:[\w$.-]|\{[^{}\n]{0,80}\})+"
_FEW_ACCOUNTS = 30
_SEPARATORS = bytes(byte if re.fullmatch(rb"[a-z0-9-]", bytes([byte])) else ord(" ") for byte in range(256))
# The subject formats of the clouds.
_TRUST = re.compile(
    rb"system:serviceaccount:" + _NAMESPACE + rb":(" + _NAME + rb")(?![*\w.-])"
    rb"|svc\.id\.goog\[" + _NAMESPACE + rb"/(" + _NAME + rb")\]"
    rb"|/ns/" + _NAMESPACE + rb"/sa/(" + _NAME + rb")"
)
# A setting that takes names, as in Terraform, a Pod Identity association or a command line.
_SETTING = re.compile(
    rb"(?i:service[_-]?accounts?(?:[_-]names?|Names)?|k8s_sa_name)[\"']?"
    rb"(?:\s*[:=]\s*(?:\{?\s*(?:namespace\W+[\w-]+\W+)?name[\"']?\s*[:=]\s*)?| +)"
    rb"(\[[^\]]{0,2000}\]|(?:- +[\"']?[\w:.-]+[\"']?\s*)+|[\"']?[\w:.,-]+(?![*\w:.,-]))"
)
# A binding in a file that cannot be parsed.
_SUBJECT = re.compile(rb"kind: *ServiceAccount\s+(?:namespace:[^\n]*\s+)?name: *[\"']?(" + _NAME + rb")")


def _words(data: bytes) -> list[bytes]:
    return data.translate(_SEPARATORS).split()


class Sought:
    """The accounts that files are searched for. Trees share most of their files, so the answers are kept."""

    def __init__(self, accounts: Iterable[str]) -> None:
        self.accounts = frozenset(accounts)
        self._names = [name.encode(errors="replace") for name in self.accounts]
        # A name may be written with a variable, and so be several words.
        self._words = {max(_words(name), key=len, default=b"") for name in self._names}
        self.may_be_in = cache(self._may_be_in)

    def _may_be_in(self, file: File) -> bool:
        # Splitting a file costs as much as many searches, but the same for any number of accounts.
        if len(self._names) > _FEW_ACCOUNTS and b"" not in self._words:
            return not self._words.isdisjoint(_words(file.searchable))
        return any(name in file.searchable for name in self._names)


@cache
def _mentions(file: File, sought: Sought) -> list[tuple[str, int]]:
    data, found = file.searchable, []
    # YAML that trusts an account has the word in it, unless the subject is Google's.
    may_trust = file.names_accounts or not file.name.endswith(MANIFESTS) or b".id.goog" in data
    if not (may_trust and sought.may_be_in(file)):
        return []
    for pattern in (_TRUST, _SETTING, *([_SUBJECT] if b"subjects" in data and (b"{{" in data or file.problem) else [])):
        line, position = 1, 0
        for match in pattern.finditer(data):
            line, position = line + data.count(b"\n", position, match.start()), match.start()
            before = data[max(0, position - 300) : position].rpartition(b"\n")[2]
            if not before.lstrip().startswith((b"#", b"//")):
                words = (word.decode() for word in re.findall(_NAME, match[match.lastindex or 0]))
                found += [(name, line) for name in sought.accounts.intersection(words)]
    return sorted(set(found))


def find_mentions(tree: Tree, sought: Sought) -> dict[str, tuple[str, ...]]:
    """The mentions of each account. The namespace is often a variable, so any counts."""
    found = defaultdict(list)
    for file in filter(None, map(tree.get, tree.names)):
        for name, line in _mentions(file, sought):
            found[name].append(f"{file.name}:{line}, which names it")
    return {name: tuple(places) for name, places in found.items()}
