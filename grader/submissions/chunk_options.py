"""Reads a chunk's options: those in its header, and those on its first lines."""

import re

#: A chunk's options. Their values stay as they are written.
Options = dict[str, str]

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|[^"',()\[\]{}]++|.""", re.DOTALL)
_NAMED = re.compile(r"""\s*+["'`]?([\w.-]++)["'`]?\s*+=(.*)""", re.DOTALL)
_YAML_OPTION = re.compile(r"([^\s:]++):(?:\s(.*)|$)")
#: knitr and Quarto start a line of options with `#|`, and MyST writes `:name:`.
_OPTION_MARK = re.compile(r"# ?\| ?|:(?=[\w-]+:)")
_LONGEST_HEADER = 5_000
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
    """The options in some lines of YAML.

    An indented line goes on from the one above. Only short values matter, so none is parsed.
    """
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
