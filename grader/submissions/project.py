"""A submission's files as documents that import and source one another."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import takewhile
from pathlib import PurePosixPath

from fairdraw.submissions import limits
from fairdraw.submissions.program import TOP_PACKAGE, Language, Unreadable, package_of
from fairdraw.submissions.selector import Document
from fairdraw.submissions.statements import Statement

#: Each file's statements, by its path and their language. One file may hold both languages.
Files = Mapping[tuple[str, Language], list[Statement]]

_LIBRARIES = {*sys.stdlib_module_names, "fairdraw", "matplotlib", "numpy", "pandas", "scipy"}


class Project:
    """Finds files by the end of their path, since students' own folders may lie anywhere."""

    def __init__(
        self,
        files: Files,
        builtins: Mapping[Language, Collection[str]],
        unreadable: Mapping[str, Unreadable],
    ) -> None:
        self._files, self._unreadable = files, unreadable
        self._steps = limits.steps()
        self._scripts = [path for path, language in files if language == "r"] + [*unreadable]
        self._modules: dict[str, list[str]] = defaultdict(list)
        self._folders = {TOP_PACKAGE}
        for path in [path for path, language in files if language == "python"] + [*unreadable]:
            self._index(path)
        self.documents: dict[tuple[str, Language], Document] = {}
        for path, language in files:
            statements = files[path, language]
            if language == "r":
                statements = list(self._with_sourced(path, {path}))
            self.documents[path, language] = Document(
                path, language, statements, builtins[language]
            )

    def script(self, spelt: str, reader: str) -> str | None:
        """The R file whose path ends most like one that may start on the student's computer."""
        wanted = spelt.replace("\\", "/").lower().split("/")[::-1]

        def fit(path: str) -> tuple[int, int]:
            parts = path.lower().removesuffix(".txt").split("/")[::-1]
            return _shared(wanted, parts), _shared(reader.split("/"), path.split("/"))

        self._steps.spend(len(self._scripts), reader)
        best = max((path for path in self._scripts if path != reader), key=fit, default=None)
        return best if best and fit(best)[0] else None

    def module(self, name: str, importer: str) -> Document | None:
        """The Python file that a dotted name stands for. Raises if that could not be read."""
        paths = self._modules.get(name.removeprefix(f"{TOP_PACKAGE}."), [])
        folder = PurePosixPath(importer).parent
        if name.partition(".")[0] in _LIBRARIES:
            # Only a module right beside the importer hides a library.
            paths = [path for path in paths if path == str(folder / f"{name}.py")]

        def distance(path: str) -> tuple[int, bool, int]:
            shared = _shared(folder.parts, path.split("/"))
            return -shared, not path.lower().endswith(".py"), path.count("/")

        path = min((path for path in paths if path != importer), key=distance, default=None)
        self.require_readable(path)
        return self.documents[path, "python"] if path else None

    def is_folder(self, name: str) -> bool:
        """Whether a dotted name is that of a folder which holds Python files."""
        inner = name.removeprefix(f"{TOP_PACKAGE}.")
        return inner in self._folders and name.partition(".")[0] not in _LIBRARIES

    def require_readable(self, path: str | None) -> None:
        if path and path in self._unreadable:
            raise Unreadable(*self._unreadable[path].args)

    def _index(self, path: str) -> None:
        parts = package_of(path).split(".")[1:]
        stem = PurePosixPath(path).name.partition(".")[0]
        if stem != "__init__":
            parts.append(stem)
        for start in range(len(parts)):
            self._modules[".".join(parts[start:])].append(path)
            self._folders.update(".".join(parts[start:end]) for end in range(start + 1, len(parts)))

    def _with_sourced(self, path: str, seen: set[str]) -> Iterator[Statement]:
        """An R file's statements, with those of each file that it sources in their place."""
        self._steps.spend(len(self._files[path, "r"]), path)
        for statement in self._files[path, "r"]:
            for spelt in sorted(statement.loads):
                sourced = self.script(spelt, path)
                if sourced and sourced not in seen and sourced not in self._unreadable:
                    seen.add(sourced)
                    yield from self._with_sourced(sourced, seen)
            yield statement


def imported_names(spelt: str, package: str) -> Iterator[str]:
    """The modules that an import in `package` loads, outermost first: `a`, and then `a.b`."""
    name = spelt.lstrip(".")
    parts = name.split(".") if name else []
    if level := len(spelt) - len(name):
        around = package.split(".")
        parts = around[: max(1, len(around) - level + 1)] + parts
    for end in range(1, len(parts) + 1):
        yield ".".join(parts[:end])


def words_in(texts: Iterable[str], language: Language) -> set[str]:
    """All that may be a name in some source, attributes too."""
    word = r"[\w.]+" if language == "r" else r"\w+"
    return {found for text in texts for found in re.findall(word, text)}


def variables_in_call(call: str, language: Language) -> set[str]:
    """The words of a call, or of its arguments, less the names by which those are passed."""
    return words_in([re.sub(r"[\w.]+ *=(?!=)", "", call)], language)


def _shared(one: Iterable[str], other: Iterable[str]) -> int:
    """How many parts are the same, from the first on."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))
