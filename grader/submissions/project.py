"""The files of a submission as modules that import one another."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import PurePosixPath

from fairdraw.submissions.packages import TOP_PACKAGE
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.scripts import Script
from fairdraw.submissions.usage import Import

_LIBRARIES = {*sys.stdlib_module_names, "fairdraw", "matplotlib", "numpy", "pandas", "scipy"}


class Project:
    """Finds modules by the end of their path, since students put any folder on `sys.path`."""

    def __init__(self, scripts: list[Script], unreadable: dict[str, Unreadable]) -> None:
        self.scripts = {script.path: script for script in scripts}
        self.unreadable = unreadable
        self._paths: dict[str, list[str]] = defaultdict(list)
        self._folders: set[str] = set()
        self._found: dict[tuple[str, Script], Script | None] = {}
        for path in [*self.scripts, *unreadable]:
            *folders, name = PurePosixPath(path).parts[-20:]
            stem = name.partition(".")[0]
            parts = folders if stem == "__init__" else [*folders, stem]
            for start in range(len(parts)):
                self._paths[".".join(parts[start:])].append(path)
                self._folders.update(".".join(parts[start:end]) for end in range(start, len(parts)))

    def find(self, module: str, importer: Script) -> Script | None:
        """The student's file that a dotted name stands for. Raises if it could not be read."""
        if (module, importer) not in self._found:
            path = self._path(module, importer.path)
            if path in self.unreadable:
                raise self.unreadable[path]
            self._found[module, importer] = self.scripts[path] if path else None
        return self._found[module, importer]

    def peek(self, module: str, importer: Script) -> Script | None:
        """As `find`, for a module that may turn out not to be needed."""
        try:
            return self.find(module, importer)
        except Unreadable:
            return None

    def is_own(self, module: str, importer: Script) -> bool:
        """Whether a dotted name is one of the student's files, or a folder of them."""
        top = module.partition(".")[0]
        if top in _LIBRARIES:
            return self._path(top, importer.path) is not None
        return self.is_folder(top) or any(p != importer.path for p in self._paths.get(top, ()))

    def is_folder(self, module: str) -> bool:
        return module == TOP_PACKAGE or module.removeprefix(f"{TOP_PACKAGE}.") in self._folders

    def _path(self, module: str, importer: str) -> str | None:
        paths = self._paths.get(module.removeprefix(f"{TOP_PACKAGE}."), [])
        folder = PurePosixPath(importer).parent
        if module.partition(".")[0] in _LIBRARIES:
            # Only a module right beside the importer hides a library.
            paths = [path for path in paths if path == str(folder / f"{module}.py")]

        def distance(path: str) -> tuple[int, bool, int]:
            pairs = zip(folder.parts, path.split("/"), strict=False)
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            return -shared, not path.lower().endswith(".py"), path.count("/")

        return min((path for path in paths if path != importer), key=distance, default=None)

    def stars(self, script: Script) -> Iterator[Script]:
        """The student's modules from which a script imports everything, at any remove."""
        seen, pending = {script}, [script]
        while pending:
            importer = pending.pop()
            for star in sorted(importer.imports.get("*", ())):
                source = self.peek(star.module, importer)
                if source and source not in seen:
                    seen.add(source)
                    pending.append(source)
                    yield source

    def stateful(self, script: Script, found: Import) -> str | None:
        """The path of the module behind an import, if calling into it may change something."""
        source = self.peek(f"{found.module}.{found.member}", script)
        source = source or self.peek(found.module, script)
        return source.path if source and source.has_effects else None
