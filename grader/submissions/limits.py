"""The limits of a submission. Each stands well above real coursework."""

from fairdraw.submissions.program import Unreadable

MB = 1_000_000

FILE_BYTES = 250 * MB
EXPANDED_BYTES = 500 * MB
CODE_BYTES = 2 * MB
DATA_BYTES = 100 * MB
FILES = 10_000
FOLDER_DEPTH = 20
ZIP_DEPTH = 3
ZIP_INDEX_BYTES = 30 * MB
CLASS_BYTES = 20_000 * MB
STATEMENTS = 20_000
STEPS = 2_000_000


class Budget:
    """An allowance that refuses whatever would overspend it."""

    def __init__(self, allowance: int, complaint: str) -> None:
        self._left = allowance
        self._complaint = complaint

    def spend(self, amount: int, name: str) -> None:
        if amount > self._left:
            raise Unreadable(f"{name}: {self._complaint}")
        self._left -= amount


def expansion_budget() -> Budget:
    return Budget(EXPANDED_BYTES, f"the submission expands to more than {EXPANDED_BYTES // MB} MB.")


def file_budget() -> Budget:
    return Budget(FILES, f"the submission holds more than {FILES:,} files.")
