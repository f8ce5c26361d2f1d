"""Reads the YAML at the top of a Markdown document: its `params`, and whether its chunks run."""

import json
import re
from typing import TYPE_CHECKING

from fairdraw.submissions.chunk_options import Options, is_on

if TYPE_CHECKING:
    from yaml import Node

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n(?!\s*\n).*?\n(?:---|\.\.\.)[ \t]*+\n", re.DOTALL)
_LONGEST_FRONT_MATTER = 20_000


class FrontMatter:
    """The YAML at the top of a document. If it is damaged, it says nothing."""

    def __init__(self, document: str) -> None:
        found = _FRONT_MATTER.match(document[:_LONGEST_FRONT_MATTER])
        text = found[0] if found else ""
        #: How many lines it takes up.
        self.length = text.count("\n")
        self._root = _composed(text) if "params" in text or "eval" in text else None
        self._params = _entries(self._at("params"))

    def evaluates(self) -> bool:
        """Whether chunks run unless they say otherwise."""
        for path in ("execute", "eval"), ("knitr", "opts_chunk", "eval"), ("eval",):
            if node := self._at(*path):
                return bool(is_on(_in_r(node), {}))
        return True

    def variables(self) -> Options:
        return {f"params${name}": value for name, value in self._values().items()}

    def params_in_r(self) -> str:
        """The statement that defines `params` as knitting would, or nothing if there are none."""
        arguments = [f"{_quoted(name)} = {value}" for name, value in self._values().items()]
        return f"params <- list({', '.join(arguments)})" if arguments else ""

    def params_line(self) -> int:
        node = self._at("params")
        return node.start_mark.line + 1 if node else 1

    def _values(self) -> Options:
        """The parameters, as R code. Each is its value, or a description with a `value`."""
        params = self._params.items()
        return {name: _in_r(_entries(node).get("value", node)) for name, node in params}

    def _at(self, *path: str) -> "Node | None":
        node = self._root
        for key in path:
            node = _entries(node).get(key)
        return node


def _composed(text: str) -> "Node | None":
    """YAML as a tree, which keeps tags such as `!r`, and builds no objects."""
    import yaml

    try:
        collections = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            collections += isinstance(event, yaml.CollectionStartEvent)
            # Aliases can make a short text stand for a vast one. Nesting would exhaust the stack.
            if isinstance(event, yaml.AliasEvent) or collections > 200:
                return None
        root: Node = next(yaml.compose_all(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return None
    return root


def _entries(node: "Node | None") -> "dict[str, Node]":
    if node is None or getattr(node, "id", "") != "mapping":
        return {}
    return {str(key.value): value for key, value in node.value}


def _in_r(node: "Node") -> str:
    kind = node.tag.rpartition(":")[2]
    if entries := _entries(node):
        named = [f"{_quoted(name)} = {_in_r(value)}" for name, value in entries.items()]
        return f"list({', '.join(named)})"
    if isinstance(node.value, list):
        is_vector = node.value and all(isinstance(item.value, str) for item in node.value)
        function = "c" if is_vector else "list"
        return f"{function}({', '.join(map(_in_r, node.value))})"
    if kind in ("!r", "!expr"):
        return f"({node.value})"
    if kind == "bool":
        return "TRUE" if node.value.lower() in ("true", "yes", "on") else "FALSE"
    if kind == "null":
        return "NULL"
    if kind in ("int", "float") and re.fullmatch(r"[-+\d.eE]+", node.value):
        return str(node.value)
    return _quoted(node.value)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
