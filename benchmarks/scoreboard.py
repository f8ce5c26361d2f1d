"""Sets measured figures beside their targets. A benchmark exits with 1 if it misses one."""

import sys
import time
from collections.abc import Callable, Iterable


class Scoreboard:
    def __init__(self) -> None:
        self.misses = 0

    def at_most(self, name: str, value: float, target: float) -> None:
        self._record(name, value, f"at most {target:,g}", value <= target)

    def at_least(self, name: str, value: float, target: float) -> None:
        self._record(name, value, f"at least {target:,g}", value >= target)

    def finish(self) -> None:
        sys.exit(1 if self.misses else 0)

    def _record(self, name: str, value: float, target: str, met: bool) -> None:
        self.misses += not met
        shown = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        print(f"{'met ' if met else 'MISS'}  {name}: {shown} (target: {target})", flush=True)


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(cells)
    print_row(["---"] * len(cells))


def cpu_seconds(action: Callable[[], object], repeats: int = 5) -> float:
    """The least CPU time of one call, over a few rounds that each last long enough to measure."""
    best = float("inf")
    for _ in range(repeats):
        start, calls = time.process_time(), 0
        while not calls or time.process_time() - start < 0.02:
            action()
            calls += 1
        best = min(best, (time.process_time() - start) / calls)
    return best
