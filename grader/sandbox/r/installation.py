"""Where R is on this machine, as R itself reports it."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fairdraw.submissions.program import Unreadable

_INSTALL = {
    "darwin": "brew install r",
    "win32": "winget install RProject.R",
    "linux": "sudo apt-get install r-base-core",
}
_REPORT = (
    "writeLines(c(R.home(), R.home('share'), Sys.getenv('LD_LIBRARY_PATH'), .libPaths()),"
    " useBytes = TRUE)\n"
)

#: An R expression whose value is the worker: an environment that holds the `.R` files here.
WORKER = (
    "local(envir = new.env(parent = baseenv()), {"
    " for (file in dir(Sys.getenv('FAIRDRAW_WORKER'), '[.]R$', full.names = TRUE))"
    " sys.source(file, environment());"
    " settle_in(); environment() })"
)


@dataclass(frozen=True)
class Installation:
    rscript: str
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
        above = Path(self.home).parent
        conda = [above] * (above.parent / "conda-meta").is_dir()
        return [*map(Path, (self.home, self.share, *self.libraries)), *conda]

    @property
    def environment(self) -> dict[str, str]:
        utf8 = {"linux": {"LC_ALL": "C.UTF-8"}, "darwin": {"LC_ALL": "en_US.UTF-8"}}
        return utf8.get(sys.platform, {}) | {
            "FAIRDRAW_WORKER": str(Path(__file__).parent),
            "LANGUAGE": "en",  # The worker knows some errors by their wording.
            "LD_LIBRARY_PATH": self.linker_path,
            "R_HOME": self.home,
            "R_LIBS": os.pathsep.join(self.libraries),
            "R_SHARE_DIR": self.share,
            "TZ": "UTC",  # Or R would start a process to ask.
        }


def find_r() -> Installation:
    """The R on the PATH. Without one that runs, R code is Unreadable, and so is left ungraded."""
    rscript = shutil.which("Rscript")
    if rscript and (found := _ask(rscript)):
        return found
    trouble = f"{rscript} does not run" if rscript else "`Rscript` is not on the PATH"
    install = _INSTALL.get(sys.platform, _INSTALL["linux"])
    raise Unreadable(f"This is R code, but {trouble}. Install R with `{install}`.")


def r_folders() -> list[Path]:
    try:
        return [folder for folder in find_r().folders if folder.is_dir()]
    except Unreadable:
        return []


@cache
def _ask(rscript: str) -> Installation | None:
    command = [rscript, "--no-init-file", "--default-packages=NULL", "-"]
    try:
        # R obeys an .Renviron in its working folder, and ours may be a student's.
        report = subprocess.check_output(
            command, input=_REPORT.encode(), cwd=Path(rscript).parent, stderr=subprocess.DEVNULL
        )
        home, share, linker_path, *libraries = os.fsdecode(report).splitlines()
    except (OSError, subprocess.CalledProcessError, ValueError):
        return None
    return Installation(rscript, home, share, linker_path, tuple(libraries))
