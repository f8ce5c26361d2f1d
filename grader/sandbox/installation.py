"""Where Python and R are on this machine, and which packages they have."""

import hashlib
import os
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from fairdraw.submissions.program import Unreadable

_INSTALL = {
    "darwin": "brew install r",
    "win32": "winget install RProject.R",
    "linux": "sudo apt-get install r-base",
}
#: Where CRAN's and Homebrew's R lie on a Mac. A program started from the Dock has a bare PATH.
_ON_A_MAC = "/Library/Frameworks/R.framework/Resources/bin", "/opt/homebrew/bin", "/usr/local/bin"
_REPORT = (
    "writeLines(c(format(getRversion()), R.home(), R.home('share'), Sys.getenv('LD_LIBRARY_PATH'),"
    " .libPaths()), useBytes = TRUE)\n"
)

#: An R expression whose value is the worker: an environment that holds the files in `r/`.
R_WORKER = (
    "local(envir = new.env(parent = baseenv()), {"
    " for (file in dir(Sys.getenv('FAIRDRAW_WORKER'), '[.]R$', full.names = TRUE))"
    " sys.source(file, environment());"
    " settle_in(); environment() })"
)


@dataclass(frozen=True)
class RInstallation:
    """An R, as it reports itself."""

    rscript: str
    version: tuple[int, ...]
    home: str
    share: str
    #: Where R's shell script tells the system to look for shared libraries.
    linker_path: str
    #: The folders of packages, the user's own among them.
    libraries: tuple[str, ...]

    @property
    def shared_library(self) -> Path:
        return Path(self.home, "lib", "libR.so")

    @property
    def folders(self) -> list[Path]:
        """All that R reads. The folder above its home holds a Conda build's shared libraries."""
        folders = [Path(folder) for folder in (self.home, self.share, *self.libraries)]
        above = Path(self.home).parent
        if (above.parent / "conda-meta").is_dir():
            folders.append(above)
        return folders

    @property
    def bytecode(self) -> Path:
        """Where a fork server keeps the worker's compiled code, before it is confined."""
        sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("r/*.R"))]
        digest = hashlib.sha256(ascii((self.version, sources)).encode()).hexdigest()
        return cache_root() / "r" / digest[:16]

    @property
    def environment(self) -> dict[str, str]:
        utf8 = {"linux": {"LC_ALL": "C.UTF-8"}, "darwin": {"LC_ALL": "en_US.UTF-8"}}
        return utf8.get(sys.platform, {}) | {
            "FAIRDRAW_WORKER": str(Path(__file__).parent / "r"),
            "LANGUAGE": "en",  # The worker knows some errors by their wording.
            "LD_LIBRARY_PATH": self.linker_path,
            "PATH": _with_system_programs(),
            "R_HOME": self.home,
            "R_LIBS": os.pathsep.join(self.libraries),
            "R_SHARE_DIR": self.share,
            "TZ": "UTC",  # Or R would start a process to ask.
        }


def cache_root() -> Path:
    """The user's own folder for all that is compiled."""
    return user_cache_path("fairdraw") / "compiled"


def _with_system_programs() -> str:
    """The PATH for R, which outside Windows is started by a script that calls `sed` and `uname`."""
    path = os.environ.get("PATH", "")
    if sys.platform == "win32":
        return path
    return os.pathsep.join(filter(None, [path, os.defpath]))


def python_folders() -> list[Path]:
    """Where Python's library and the installed packages lie: never the course's own folder."""
    paths = sysconfig.get_paths()
    base = Path(paths["stdlib"])
    folders = [base, paths["platstdlib"], sysconfig.get_config_var("DESTSHARED") or base]
    folders += site.getsitepackages()
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    # PYTHONPATH or a .pth file may add a folder that packages were installed into.
    added = [Path(entry).absolute() for entry in sys.path]
    folders += [each for each in added if each != Path.cwd() and any(each.glob("*.dist-info"))]
    return [folder for folder in dict.fromkeys(map(Path, folders)) if folder.is_dir()]


def package_data_folders() -> list[Path]:
    """Where the packages of a virtual or Conda environment keep data outside themselves.

    Any other Python shares that folder with other programs, as one in `~/.local` does.
    """
    is_environment = sys.prefix != sys.base_prefix or Path(sys.prefix, "conda-meta").is_dir()
    folder = Path(sys.prefix, "share")
    return [folder] if is_environment and folder.is_dir() else []


def installed_software() -> list[str]:
    """A line for Python, for R and for each of their packages, which changes when that does."""
    found = [sys.version]
    for folder in python_folders():
        found += [package.name for package in folder.glob("*.dist-info")]
    with suppress(Unreadable):
        r = find_r()
        found.append(f"R {r.version}")
        for library in r.libraries:
            for description in Path(library).glob("*/DESCRIPTION"):
                found.append(f"{description.parent.name} {description.stat().st_mtime_ns}")
    return sorted(found)


def find_r() -> RInstallation:
    """The first R that runs. Without one, R code is Unreadable, and so is left ungraded."""
    trouble = "no R was found in R_HOME, on the PATH or where its installer puts it"
    for folder in _r_program_folders():
        if rscript := shutil.which("Rscript", path=folder):
            if found := _ask(rscript):
                return found
            trouble = f"{rscript} does not run"
    install = _INSTALL.get(sys.platform, _INSTALL["linux"])
    raise Unreadable(f"This is R code, but {trouble}. Install R with `{install}`.")


def _r_program_folders() -> Iterator[str]:
    if home := os.environ.get("R_HOME"):  # R sets it for the programs that it starts.
        yield str(Path(home, "bin"))
    yield os.environ.get("PATH", os.defpath)
    if sys.platform == "darwin":
        yield from _ON_A_MAC
    if sys.platform == "win32":
        import winreg

        # R's installer leaves the PATH alone, and notes its folder here.
        for hive in winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE:
            with suppress(OSError), winreg.OpenKey(hive, r"Software\R-core\R") as key:
                yield str(Path(winreg.QueryValueEx(key, "InstallPath")[0], "bin"))


def r_folders() -> list[Path]:
    try:
        return [folder for folder in find_r().folders if folder.is_dir()]
    except Unreadable:
        return []


@cache
def _ask(rscript: str) -> RInstallation | None:
    command = [rscript, "--no-init-file", "--default-packages=NULL", "-"]
    # R would warn of another R's home, amid its report.
    environment = {name: value for name, value in os.environ.items() if name != "R_HOME"}
    environment["PATH"] = _with_system_programs()
    try:
        # R obeys an .Renviron in its working folder, and ours may be a student's.
        report = subprocess.check_output(
            command,
            input=_REPORT.encode(),
            cwd=Path(rscript).parent,
            env=environment,
            stderr=subprocess.DEVNULL,
        )
        version, home, share, linker_path, *libraries = os.fsdecode(report).splitlines()
        numbers = tuple(map(int, version.split(".")))
    except (OSError, subprocess.CalledProcessError, ValueError):
        return None
    return RInstallation(rscript, numbers, home, share, linker_path, tuple(libraries))
