"""YAML read as kubectl reads it, with the place of every value."""

import math
import re
from collections.abc import Iterator
from typing import Any

import yaml

from xpmigrate.model.errors import XpmigrateError
from xpmigrate.model.fields import Path

MAX_DEPTH = 200
# Aliases may grow a document to this many values more than ten times its own.
MAX_ALIASED_VALUES = 100_000

_WORDS: dict[str, Any] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"], True),
    **dict.fromkeys(["n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"], False),
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][\d_]{0,30}|0x[\da-fA-F]{1,16}|0o[0-7]{1,22})")
_OCTAL = re.compile(r"[-+]?0[0-7]{1,22}")
_FLOAT = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?")


class YamlError(XpmigrateError):
    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}")
        self.line, self.problem = line, problem


class _Loader(yaml.CBaseLoader):
    def resolve(self, kind: object, value: object, implicit: object) -> str:
        """No tag is guessed, so that only a value that is written with `!!str` has that one."""
        return "?"


def compose(text: str, file: str) -> Iterator[yaml.Node]:
    """The documents of `text`, as nodes."""
    try:
        yield from yaml.compose_all(text, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it is nested too deeply")
        raise YamlError(file, mark.line + 1 if mark else 1, f"not valid YAML: {problem}") from None


def _scalar(node: yaml.ScalarNode) -> Any:
    text: str = node.value
    if node.style or node.tag == "tag:yaml.org,2002:str":
        return text
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or not text.isascii():
        return text
    if _OCTAL.fullmatch(text):
        return int(text, 8)
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""), 0)
    return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else text


def value_of(document: yaml.Node, file: str, unique_keys: bool = True) -> Any:
    """A document as plain values. Tools disagree on a repeated key, so it is refused unless the last is to count."""
    budget = MAX_ALIASED_VALUES + 10 * (document.end_mark.index - document.start_mark.index)

    def convert(node: yaml.Node, depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node)
        if depth > MAX_DEPTH or budget < 0:
            limit = f"nested more than {MAX_DEPTH} deep" if budget >= 0 else "its aliases expand too far"
            raise YamlError(file, node.start_mark.line + 1, limit)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, depth + 1) for item in node.value]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise YamlError(file, key.start_mark.line + 1, "a template expression, or a key that is not text")
            if unique_keys and key.value in own:
                raise YamlError(file, key.start_mark.line + 1, f"the key {key.value} appears twice")
            value = convert(item, depth + 1)
            if key.value != "<<" or key.style:
                own[key.value] = value
                continue
            for source in reversed(value if isinstance(value, list) else [value]):
                merged |= source if isinstance(source, dict) else {}
        return merged | own if merged else own

    return convert(document, 0)


def line_of(document: yaml.Node, path: Path) -> int:
    """The line of the key at `path`, or of its nearest parent that the document has."""
    node, line = document, document.start_mark.line
    for segment in path:
        if isinstance(node, yaml.MappingNode):
            place, child = next((pair for pair in node.value if pair[0].value == segment), (None, None))
        elif isinstance(node, yaml.SequenceNode) and segment[1:-1].isdigit() and int(segment[1:-1]) < len(node.value):
            place = child = node.value[int(segment[1:-1])]
        else:
            break
        if place is None or child is None:
            break
        node, line = child, place.start_mark.line
    return int(line) + 1
