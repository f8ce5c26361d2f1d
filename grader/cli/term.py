"""The commands for marks and final grades."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
