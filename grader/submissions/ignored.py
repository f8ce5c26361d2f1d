"""What systems and tools leave among a student's files, and so is ignored."""

from pathlib import Path

_IGNORED = {
    *("__macosx", "__pycache__", "thumbs.db", "desktop.ini"),
    *("node_modules", "packrat", "renv", "site-packages"),
}

#: A folder that holds one of these is a virtual environment, though work may be saved in it too.
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT = {"bin", "dlls", "etc", "include", "lib", "lib64", "library", "scripts", "share"}


def is_ignored(name: str, *, in_environment: bool = False) -> bool:
    name = name.lower()
    if in_environment and (name in _ENVIRONMENT or name in ENVIRONMENT_MARKS):
        return True
    return name in _IGNORED or name.startswith((".", "~$"))


def kept_entries(folder: Path) -> list[Path]:
    """A folder's entries that are not ignored, in order of name."""
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    in_environment = any(entry.name in ENVIRONMENT_MARKS for entry in entries)
    return [entry for entry in entries if not is_ignored(entry.name, in_environment=in_environment)]
