"""The habitual diagnostics of one chain. They fail right kernels, so they inform and never vote."""

import numpy as np

from fairdraw.reports.records import ChainPlot, Evidence
from fairdraw.stats.grid import FloatArray

_LAGS = 40
_RANK_BINS = 10


def chain_plots(
    subject: str, values: FloatArray, exact: FloatArray, moved: np.floating
) -> list[Evidence]:
    """Plots of one quantity along a chain. `exact` holds its values on exact draws."""
    values = np.clip(values, -1e150, 1e150)
    correlations = _autocorrelations(values)
    exact = np.sort(exact)
    middle = (exact.searchsorted(values, "left") + exact.searchsorted(values, "right")) / 2
    ranks, _ = np.histogram(middle, _RANK_BINS, (0, len(exact)))
    worth = len(values) / _correlation_time(correlations)
    size = f"The {len(values)} steps are worth about {worth:.0f} independent draws."
    return [
        ChainPlot(subject, "trace", _short(values), f"It moved in {moved:.0%} of its steps."),
        ChainPlot(subject, "autocorrelation", _short(correlations[:_LAGS]), size),
        ChainPlot(subject, "ranks", ranks.tolist(), "A slow chain fills the bins unevenly."),
    ]


def _autocorrelations(values: FloatArray) -> FloatArray:
    centred = values - values.mean()
    products = np.correlate(centred, centred, "full")[len(values) - 1 :]
    return products / products[0] if np.ptp(values) and products[0] else np.ones(len(values))


def _correlation_time(correlations: FloatArray) -> float:
    """Geyer's estimate: sum neighbouring pairs for as long as they are positive."""
    pairs = correlations[:-1:2] + correlations[1::2]
    return max(2 * float(pairs[np.cumprod(pairs > 0) > 0].sum()) - 1, 0.1)


def _short(values: FloatArray) -> list[float]:
    return [float(f"{value:.5g}") for value in values]
