"""The options of a document's chunks, and the YAML at its top. Values stay as they are written."""

import json
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from yaml import Node

Options = dict[str, str]

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|[^"',()\[\]{}]++|.""", re.DOTALL)
_NAMED = re.compile(r"""\s*+["'`]?([\w.-]++)["'`]?\s*+=(.*)""", re.DOTALL)
_YAML_OPTION = re.compile(r"([^\s:]++):(?:\s(.*)|$)")
#: knitr and Quarto start a line of options with `#|`, and MyST writes `:name:`.
_OPTION_MARK = re.compile(r"# ?\| ?|:(?=[\w-]+:)")
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n(?!\s*\n).*?\n(?:---|\.\.\.)[ \t]*+\n", re.DOTALL)
_LONGEST_HEADER = 5_000
_LONGEST_FRONT_MATTER = 20_000
_TRUTHS = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}


def header_options(header: str) -> Options:
    """Options that are written as the arguments of a call in R. One without a name is the label."""
    arguments: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(header[:_LONGEST_HEADER]):
        if token == "," and depth == 0:
            arguments.append([])
            continue
        arguments[-1].append(token)
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
    options = {}
    for argument in map("".join, arguments):
        if named := _NAMED.fullmatch(argument):
            options[named[1]] = named[2].strip()
        elif argument.strip():
            options.setdefault("label", argument.strip())
    return options


def leading_options(lines: list[str]) -> tuple[Options, int]:
    """The options on a chunk's first lines, and how many lines those are."""
    if lines[:1] == ["---"] and "---" in lines[1:]:
        count = lines.index("---", 1) + 1
        return _yaml_options(lines[:count]), count
    written = []
    for line in lines:
        if not (mark := _OPTION_MARK.match(line)):
            break
        written.append(line[mark.end() :])
    if written and _YAML_OPTION.fullmatch(written[0]):
        return _yaml_options(written), len(written)
    return header_options("".join(written)), len(written)


def _yaml_options(lines: list[str]) -> Options:
    """An indented line goes on from the one above. Only short values matter, so none is parsed."""
    options, name = {}, ""
    for line in lines:
        if option := _YAML_OPTION.fullmatch(line):
            name = option[1]
            options[name] = (option[2] or "").partition(" #")[0].strip()
        elif name == "tags":
            options[name] += line
    return options


def is_on(value: str | None, variables: Options) -> bool | None:
    """The truth of an option such as `FALSE` or `!run_old`, if it is given.

    What only R could evaluate counts as true.
    """
    if value is None:
        return None
    expression = value.removeprefix("!expr").strip(" '\"")
    name = expression.removeprefix("!").strip()
    truth = _TRUTHS.get(variables.get(name, name).strip(" ;").lower())
    if truth is None:
        return True
    return not truth if expression.startswith("!") else truth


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
        """A parameter is either its value, or a description with a `value`."""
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
        events = list(yaml.parse(text, yaml.SafeLoader))
        # Aliases can make a short text stand for a vast one, and nesting would exhaust the stack.
        has_alias = any(isinstance(event, yaml.AliasEvent) for event in events)
        if has_alias or sum(isinstance(e, yaml.CollectionStartEvent) for e in events) > 200:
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
        return f"list({', '.join(f'{_quoted(k)} = {_in_r(v)}' for k, v in entries.items())})"
    if isinstance(node.value, list):
        is_vector = node.value and all(isinstance(item.value, str) for item in node.value)
        return f"{'c' if is_vector else 'list'}({', '.join(map(_in_r, node.value))})"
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
