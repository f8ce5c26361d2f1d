"""Tells independent draws from a chain, and a chain from a path. It decides no student's grade.

A series has one draw in each row. Each test errs about once in 100,000 times, on fixed seeds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairdraw.stats.draws import FloatArray

_Z = 4.7
_KOLMOGOROV = 2.6
_DRIFT = 3.5
_MOST_COLUMNS = 8


def look_independent(series: FloatArray) -> bool:
    """Whether neighbours are unrelated in size and in spread, and the two halves are alike."""
    for column in _columns(series):
        ranks = _ranks(column)
        if any(_go_together(each[1:], each[:-1]) for each in (ranks, abs(ranks - ranks.mean()))):
            return False
    return look_alike(*np.array_split(series, 2))


def look_alike(one: FloatArray, other: FloatArray) -> bool:
    """Whether two samples have the same law in each column, by Kolmogorov's distance."""
    if one.shape[1:] != other.shape[1:]:
        return False
    for a, b in zip(_columns(one), _columns(other), strict=True):
        points = np.concatenate([a, b])
        first, second = (np.sort(x).searchsorted(points, "right") / len(x) for x in (a, b))
        if abs(first - second).max() > _KOLMOGOROV * math.sqrt(1 / len(a) + 1 / len(b)):
            return False
    return True


def look_unrelated(one: FloatArray, other: FloatArray) -> bool:
    """Whether two runs have nothing in common row by row, as they would with fixed covariates."""
    rows = min(len(one), len(other))
    pairs = zip(_columns(one[:rows]), _columns(other[:rows]), strict=True)
    return not any(_go_together(_ranks(a), _ranks(b)) for a, b in pairs)


def has_rejections(series: FloatArray) -> bool:
    """Whether it often stays for a while at a value to which it never comes back."""
    for column in _columns(series):
        stays = column[1:] == column[:-1]
        places = column[1:-1][stays[1:] & ~stays[:-1]]
        if len(np.unique(places)) > max(10, 0.9 * len(places)):
            return True
    return False


def settle(runs: Sequence[FloatArray]) -> bool:
    """Whether each quarter of each run, after the first, lies about where the others do."""
    for number in range(len(_columns(runs[0]))):
        quarters = [np.array_split(_columns(run)[number], 4)[1:] for run in runs]
        every = [np.percentile(quarter, [10, 50, 90]) for run in quarters for quarter in run]
        low, middle, high = np.array(every).T
        wanders = middle.std() > 0.4 * np.median(high - low) > 0
        # It drifts if the quarters differ in the same way in every run.
        means = np.array([[quarter.mean() for quarter in run] for run in quarters])
        drifts = means.mean(axis=0).std() > _DRIFT * np.sqrt(means.var(axis=0).mean())
        if wanders or drifts:
            return False
    return True


def differ_by_row(one: FloatArray, other: FloatArray) -> bool:
    """Whether two runs hold independent draws, each from a law that depends on its row.

    The runs then go together row by row. Their difference is free of that, and shows no memory.
    """
    rows = min(len(one), len(other))
    one, other = one[rows // 4 : rows], other[rows // 4 : rows]
    return not (look_unrelated(one, other) or _has_memory(one - other))


def _has_memory(series: FloatArray) -> bool:
    return any(_go_together(ranks[1:], ranks[:-1]) for ranks in map(_ranks, _columns(series)))


def _columns(series: FloatArray) -> FloatArray:
    return series.reshape(len(series), -1).T[:_MOST_COLUMNS]


def _ranks(column: FloatArray) -> FloatArray:
    return np.sort(column).searchsorted(column).astype(float)


def _go_together(a: FloatArray, b: FloatArray) -> bool:
    if not (a.std() and b.std()):
        return False
    return bool(abs(np.corrcoef(a, b)[0, 1]) * math.sqrt(len(a)) > _Z)


@dataclass(frozen=True)
class ChainSummary:
    """The summary of a chain: where it lies after its first quarter, from whatever start."""

    names: Sequence[str]
    #: The quantiles of whole numbers jump from run to run, and so tell too little.
    has_quantiles: bool
    #: A single series that never stays put may be a process, whose memory is the point.
    has_memory: bool

    def __call__(self, result: Any, /, **case: Any) -> dict[str, FloatArray]:
        quantities, tables = {}, []
        parts = result if isinstance(result, tuple) else [result]
        for number, part in enumerate(parts):
            rows = np.moveaxis(part, int(np.argmax(part.shape)), 0)
            table = rows.reshape(len(rows), -1)[len(rows) // 4 :]
            tables.append(table)
            of = f" of {self.names[number] or f'value {number + 1}'}" if len(parts) > 1 else ""
            quantities[f"the mean{of}"] = table.mean(axis=0)
            quantities[f"the sd{of}"] = table.std(axis=0)
            if self.has_quantiles:
                for percent in 10, 50, 90:
                    quantities[f"the {percent}% quantile{of}"] = np.percentile(table, percent, 0)
        if len({len(table) for table in tables}) == 1:
            table = np.hstack(tables)[:, :_MOST_COLUMNS]
            if table.shape[1] > 1:
                pairs = np.triu_indices(table.shape[1], 1)
                quantities["the correlation"] = np.nan_to_num(np.corrcoef(table.T)[pairs])
            elif self.has_memory:
                lagged = np.corrcoef(table[1:, 0], table[:-1, 0])[0, 1]
                quantities["the correlation of neighbours"] = np.nan_to_num(lagged)
        return {name: np.squeeze(value) for name, value in quantities.items()}
