"""What systems and tools leave among a student's files."""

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
