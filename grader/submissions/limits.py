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
REFERENCE_DEPTH = 20
ZIP_INDEX_BYTES = 30 * MB
CLASS_BYTES = 20_000 * MB
TEXT_BYTES = 20 * MB
LINES = 50_000
STATEMENTS = 20_000
#: Of `{` or of `=` in one statement. Python takes quadratic time over f-strings and keywords.
SIGNS = 10_000
NOTEBOOK_OBJECTS = 2_000_000
NOTEBOOK_VALUES = 20_000_000
STEPS = 1_000_000


class Budget:
    """An allowance that refuses whatever would overspend it."""

    def __init__(self, allowance: int, complaint: str) -> None:
        self._left = allowance
        self._complaint = complaint

    def spend(self, amount: int, name: str) -> None:
        if amount > self._left:
            raise Unreadable(f"{name}: {self._complaint}")
        self._left -= amount


class Allowance:
    """The budgets that the files of one submission share."""

    def __init__(self) -> None:
        def budget(most: int, what: str, unit: int = 1) -> Budget:
            return Budget(most, f"the submission has over {most // unit:,} {what}.")

        self.files = budget(FILES, "files")
        self.expanded = budget(EXPANDED_BYTES, "MB once expanded", MB)
        self.text = budget(TEXT_BYTES, "MB of scripts and Markdown", MB)
        self.code = budget(CODE_BYTES, "MB of code", MB)
        self.lines = budget(LINES, "lines and cells")
        self.statements = budget(STATEMENTS, "top-level statements")


def steps() -> Budget:
    return Budget(STEPS, "its statements depend on one another in too many ways to follow.")
