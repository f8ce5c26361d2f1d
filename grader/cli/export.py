"""The command that makes an autograder for a platform."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
