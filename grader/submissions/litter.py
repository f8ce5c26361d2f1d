"""What systems and tools leave among a student's files."""

from pathlib import Path

_LITTER = {
    *("__macosx", "__pycache__", "thumbs.db", "desktop.ini"),
    *("node_modules", "packrat", "renv", "site-packages"),
}

#: A folder that holds one of these is a virtual environment, though work may be saved in it too.
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT = {"bin", "dlls", "etc", "include", "lib", "lib64", "library", "scripts", "share"}


def is_litter(name: str, *, in_environment: bool = False) -> bool:
    name = name.lower()
    if in_environment and (name in _ENVIRONMENT or name in ENVIRONMENT_MARKS):
        return True
    return name in _LITTER or name.startswith((".", "~$"))


def without_litter(folder: Path) -> list[Path]:
    """A folder's entries, in order of name."""
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    in_environment = any(entry.name in ENVIRONMENT_MARKS for entry in entries)
    return [entry for entry in entries if not is_litter(entry.name, in_environment=in_environment)]
