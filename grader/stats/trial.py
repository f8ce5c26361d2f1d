"""A trial holds all that has been drawn from the cases of one sampler, and examines it.

Each batch goes the same way. The law's view turns the draws into scalar quantities, each quantity's
table turns it into uniforms, and a tally counts those for the battery. A law with no formula has
only an approximate table, so its uniforms are made exact by ranking them among trusted draws.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fairdraw.stats.agreements import JointCounts, LagCounts
from fairdraw.stats.battery import Test, run_battery
from fairdraw.stats.budget import Stream, stream_shares
from fairdraw.stats.draws import Draws, FloatArray
from fairdraw.stats.laws import Law
from fairdraw.stats.tally import Tally
from fairdraw.stats.views import DRAWS


class Finding(NamedTuple):
    """One test of one stream, with the level at which it rejects."""

    stream: Stream
    test: Test
    level: float

    @property
    def rejects(self) -> bool:
        return self.level > 0 and self.test.p_value <= self.level

    @property
    def strength(self) -> tuple[float, float]:
        """A sort key: how far past its level, and then how extreme, since p-values underflow."""
        return self.level / max(self.test.p_value, 1e-300), abs(self.test.value)


def is_far_off(findings: Iterable[Finding]) -> bool:
    """Whether some margin is so far from its law that dependence alone could not explain it."""
    return any(f.test.name == "Kolmogorov–Smirnov" and f.test.p_value < 1e-15 for f in findings)


class Impossible(NamedTuple):
    """A draw that the law cannot give."""

    case: int
    reason: str


class Trial:
    def __init__(self, laws: Sequence[Law], rng: Generator) -> None:
        self.laws = laws
        self.rng = rng
        self.shares = stream_shares([list(law.tables) for law in laws])
        self.tallies = {stream: Tally() for stream in self.shares if stream[0] is not None}
        self.impossible: Impossible | None = None
        self.batches: list[list[Draws]] = [[] for _ in laws]
        self._rankings: dict[Stream, Ranking] = {}
        for case, law in enumerate(laws):
            primary = self.tallies[case, law.primary]
            primary.lags = LagCounts()
            primary.joint = JointCounts(law.joint) if law.joint else None
            for name, pool in law.pools.items():
                self._rankings[case, name] = Ranking(pool)

    @classmethod
    def of(cls, draws: Sequence[Draws], laws: Sequence[Law], rng: Generator) -> "Trial":
        trial = cls(laws, rng)
        for case, batch in enumerate(draws):
            trial.add(case, batch)
        return trial

    @property
    def size(self) -> int:
        return sum(len(batch) for batches in self.batches for batch in batches)

    def draws(self, case: int) -> Draws:
        return np.concatenate(self.batches[case])

    def add(self, case: int, draws: Draws) -> None:
        law = self.laws[case]
        self.batches[case].append(draws)
        self._object(case, law.view.objection(draws))
        with np.errstate(all="ignore"):
            quantities = law.view.quantities(draws, self.rng)
        if joint := self.tallies[case, law.primary].joint:
            joint.add(law.view.columns(draws, quantities))
        for name, values in quantities.items():
            table, tally = law.tables[name], self.tallies[case, name]
            if reason := table.support.objection(values):
                self._object(case, reason if name == DRAWS else f"for {name}, {reason}")
            cells = table.cells_for(values)
            located = cells.locate(values)
            uniforms = cells.uniforms(located, self.rng)
            if ranking := self._rankings.get((case, name)):
                uniforms = ranking.uniforms(uniforms, self.rng)
            tally.add(uniforms)
            tally.far += table.support.count_far(values)
            tally.absurd += table.support.count_absurd(values)
            if cells.diffuse.any():
                tally.compare(values, cells.diffuse[located], cells.point_mass)

    def tally(self, stream: Stream) -> Tally:
        case, quantity = stream
        if case is not None:
            return self.tallies[stream]
        return Tally.pooled(
            [tally for (_, name), tally in self.tallies.items() if name == quantity]
        )

    def examine(self, alpha: float) -> list[Finding]:
        """Every test of every stream. For right draws, any rejects with probability ≤ `alpha`."""
        findings = []
        for stream, share in self.shares.items():
            for test in run_battery(self.tally(stream), alpha * share):
                if test.fault == "too even" and self._has_outgrown_a_thinned_pool():
                    continue
                findings.append(Finding(stream, test, alpha * share * test.share))
        return findings

    def rejected(self, findings: list[Finding]) -> bool:
        return bool(self.impossible) or any(finding.rejects for finding in findings)

    def passes(self, alpha: float) -> bool:
        # An impossible draw settles it, and spares the battery.
        return not (self.impossible or self.rejected(self.examine(alpha)))

    def _has_outgrown_a_thinned_pool(self) -> bool:
        """Whether a case has too many draws to rank among its thinned pool.

        Such a pool is more even than chance, and so are many draws that are ranked among it.
        """
        return any(
            law.is_thinned and 16 * sum(map(len, batches)) > len(next(iter(law.pools.values())))
            for law, batches in zip(self.laws, self.batches, strict=True)
        )

    def _object(self, case: int, reason: str | None) -> None:
        if reason and not self.impossible:
            self.impossible = Impossible(case, reason)


class Ranking:
    """Ranks each batch among the pool and all earlier batches, none of which may tie.

    If all come from one law, a batch's ranks are a random subset in random order, independent of
    every earlier rank. Giving rank r the r-th of as many sorted uniforms then yields iid uniforms.
    That holds at any pool size: a small pool costs power, never validity.
    """

    def __init__(self, pool: FloatArray) -> None:
        self._seen = pool

    def uniforms(self, values: FloatArray, rng: Generator) -> FloatArray:
        # A batch that is ranked mostly among itself would hide its own departure from the pool.
        parts = 1 + min(8 * len(values) // len(self._seen), 63)
        return np.concatenate([self._rank(part, rng) for part in np.array_split(values, parts)])

    def _rank(self, values: FloatArray, rng: Generator) -> FloatArray:
        order = np.argsort(values)
        places = np.searchsorted(self._seen, values[order])
        self._seen = np.insert(self._seen, places, values[order])
        ranks = places + np.arange(1, len(values) + 1)
        # Uniform order statistics are ratios of partial sums of exponentials.
        sums = np.cumsum(rng.standard_gamma(np.diff(ranks, prepend=0, append=len(self._seen) + 1)))
        uniforms = np.empty(len(values))
        uniforms[order] = sums[:-1] / sums[-1]
        return uniforms
