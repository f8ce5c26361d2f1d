"""How much one job may use."""

from msgspec import Struct

MEGABYTE = 2**20

LARGEST_FILE = 32 * MEGABYTE
LARGEST_SCRATCH = 256 * MEGABYTE
MOST_SCRATCH_ENTRIES = 2000
MOST_OPEN_FILES = 64
MOST_THREADS = 128

#: CPU seconds for one import, and for all of a submission's top-level code.
IMPORT_SECONDS = 30.0
LOADING_SECONDS = 60.0


class Limits(Struct, frozen=True):
    cpu_seconds: float = 60.0
    memory_mb: int = 2048

    @property
    def tiny_seconds(self) -> float:
        """The time for a tiny call or a top-level statement, which finds an endless loop early."""
        return min(self.cpu_seconds, max(4.0, self.cpu_seconds / 15))
