"""The command that compares submissions."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
