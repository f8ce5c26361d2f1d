"""What one job may use."""

from msgspec import Struct

MEGABYTE = 2**20

LARGEST_FILE = 32 * MEGABYTE
LARGEST_SCRATCH = 256 * MEGABYTE
MOST_SCRATCH_ENTRIES = 2000
MOST_OPEN_FILES = 64
MOST_THREADS = 128

#: Environment variables of a worker: that it is confined, or else, in a self-check, the only
#: folders in which it may write.
CONFINED = "FAIRDRAW_CONFINED"
OWN_FOLDERS = "FAIRDRAW_OWN_FOLDERS"

#: However short an exercise's time is, an import gets this long, and all top-level code this long.
_IMPORT_SECONDS = 30.0
_LOADING_SECONDS = 60.0


class Limits(Struct, frozen=True):
    cpu_seconds: float = 60.0
    memory_mb: int = 2048

    @property
    def import_seconds(self) -> float:
        """The time for a top-level import. Any other top-level statement has `cpu_seconds`."""
        return max(self.cpu_seconds, _IMPORT_SECONDS)

    @property
    def loading_seconds(self) -> float:
        """The time for all the top-level code, which does not count against `cpu_seconds`."""
        return max(self.cpu_seconds, _LOADING_SECONDS)

    @property
    def tape_seconds(self) -> float:
        """The time for all paired calls, which does not count against `cpu_seconds` either."""
        return self.cpu_seconds / 4

    @property
    def lifetime_seconds(self) -> float:
        """When a worker ends itself, in case the judge that keeps its time has been killed."""
        return self.loading_seconds + self.cpu_seconds + self.tape_seconds + 10
