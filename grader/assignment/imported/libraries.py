"""Finds the libraries that a source notebook, its tests and the scripts beside it load."""

import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import packages_distributions
from pathlib import Path

from fairdraw.assignment.packages import BASE_R, STUDENT_MODULES
from fairdraw.checks.imported import TestSuite
from fairdraw.sandbox.installation import find_r
from fairdraw.submissions.program import Snippet, Unreadable
from fairdraw.submissions.text import decode

_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +import +\(?(\w*)|import +([\w.]+))", re.MULTILINE)
_R_PACKAGE = re.compile(r"""\b(?:library|require)\(["']?([\w.]+)|\b([\w.]+)::""")
#: pandas imports these only at its first plot.
_PLOTS = re.compile(r"\.(plot|hist|boxplot)\b")
_FOR_PLOTS = {"matplotlib.backends.backend_agg", "matplotlib.pyplot", "pandas.plotting._matplotlib"}
#: These only check and export, and grading does without them.
_OLD_TOOLS = {"otter", "ottr"}


def loaded_by(suite: TestSuite, data_files: Mapping[str, Path]) -> set[str]:
    """The Python modules, by dotted name, or the R packages that a notebook loads.

    A few may be neither.
    """
    texts = [step.source for step in suite.solution if isinstance(step, Snippet)]
    texts += [test.code.source for test in suite.tests]
    ending = ".py" if suite.language == "python" else ".r"
    for name, path in data_files.items():
        if name.lower().endswith(ending):
            texts.append(decode(path.read_bytes()))
    texts += [decode(suite.files[name]) for name in suite.files if name.lower().endswith(ending)]
    code = "\n".join(texts)
    if suite.language == "python":
        return set(imports_of(code))
    return {attached or qualified for attached, qualified in _R_PACKAGE.findall(code)}


def packages_for(suite: TestSuite, data_files: Mapping[str, Path]) -> list[str]:
    """The packages of this machine that another must install, to run the notebook."""
    names = loaded_by(suite, data_files)
    if suite.language == "python":
        modules = {name.partition(".")[0] for name in names} - STUDENT_MODULES - _OLD_TOOLS
        installed = packages_distributions()
        return sorted({package for module in modules for package in installed.get(module, ())})
    found = set()
    with suppress(Unreadable):
        for library in find_r().libraries:
            found |= {name for name in names if Path(library, name, "DESCRIPTION").is_file()}
    return sorted(found - BASE_R - _OLD_TOOLS)


def imports_of(code: str) -> list[str]:
    """The dotted names that some Python imports. A few may be no module's."""
    names = {*_FOR_PLOTS} if _PLOTS.search(code) else set()
    for package, name, module in _IMPORT.findall(code):
        names |= {module} if module else {package, f"{package}.{name}".rstrip(".")}
    return sorted(names)
