"""The packages that students' code may import, where an assignment declares them."""

import re
import sys
from functools import cache
from importlib.metadata import packages_distributions

from msgspec import Struct

from fairdraw.errors import InputError

#: The modules that every student has, besides the standard library.
STUDENT_MODULES = frozenset(
    {"fairdraw", "matplotlib", "mpl_toolkits", "numpy", "pandas", "pylab", "pytest", "scipy"}
)
#: The packages that are part of R itself.
BASE_R = frozenset(
    "base compiler datasets grDevices graphics grid methods parallel splines stats stats4 tcltk"
    " tools utils".split()
)

# A name with optional extras and versions. Anything more could pass for an option or a command.
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w ,.-]*\])? *([<>=!~]=?=? *[\w.*+]+ *,? *)*")
_R_PACKAGE = re.compile(r"[A-Za-z][A-Za-z0-9.]*")


class Packages(Struct, frozen=True):
    """What an assignment declares. A language that is None is not held to any list."""

    #: As pip takes them, such as "scikit-learn>=1.5".
    python: tuple[str, ...] | None = None
    r: tuple[str, ...] | None = None

    def allowed_in_python(self) -> frozenset[str] | None:
        """The top-level modules that may be imported, besides the student's and the handed-out."""
        if self.python is None:
            return None
        declared = {module for package in self.python for module in modules_of(package)}
        return STUDENT_MODULES | declared | sys.stdlib_module_names

    def allowed_in_r(self) -> frozenset[str] | None:
        return None if self.r is None else BASE_R | set(self.r)

    def not_installed(self) -> list[str]:
        """The Python packages that this machine lacks, whose modules' names are thus a guess."""
        return [package for package in self.python or () if _name(package) not in _installed()]


def declared_packages(python: list[str] | None, r: list[str] | None) -> Packages | None:
    """The `packages` and `r_packages` of an assignment file, or None if it has neither."""
    if python is None and r is None:
        return None
    for package in python or []:
        if not _REQUIREMENT.fullmatch(package):
            raise InputError(
                f'packages: {package!r} is not a name as pip takes it, such as "torch" or'
                ' "scikit-learn>=1.5".'
            )
    for package in r or []:
        if not _R_PACKAGE.fullmatch(package):
            raise InputError(f'r_packages: {package!r} is not the name of a package, like "MASS".')
    return Packages(None if python is None else tuple(python), None if r is None else tuple(r))


def modules_of(package: str) -> set[str]:
    """The names by which a package is imported: "scikit-learn>=1.5" gives "sklearn"."""
    name = _name(package)
    return _installed().get(name, {name})


def _name(package: str) -> str:
    """A requirement's name, in the one spelling that stands for all that pip takes as equal."""
    name = re.split(r"[^\w.-]", package)[0]
    return re.sub(r"[-_.]+", "_", name).lower()


@cache
def _installed() -> dict[str, set[str]]:
    """The top-level modules of each installed package."""
    modules: dict[str, set[str]] = {}
    for module, packages in packages_distributions().items():
        for package in packages:
            modules.setdefault(_name(package), set()).add(module)
    return modules
