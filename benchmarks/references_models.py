"""The reference models against statsmodels, scikit-learn and SciPy.

Both sides go from arrays to the answer, so each pays for checking its arguments. In statsmodels
that means building the model, with its rank check switched off where it can be.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from numpy.random import Generator
from scipy import special, stats
from sklearn.metrics import log_loss
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier

from fairdraw.reference import glm, mixtures, mlp, regression
from fairdraw.reference.alignments import parse_fasta, parse_newick
from fairdraw.reference.phylogenetics import phylo_log_likelihood

Race = tuple[str, Callable[[], object], Callable[[], object]]


def races() -> Iterator[Race]:
    rng = np.random.default_rng(0)
    for n, p in (50, 3), (50_000, 20):
        for family in _regressions, _mixtures, _networks:
            for name, ours, theirs in family(n, p, rng):
                yield f"{name}, {n:,} × {p}", ours, theirs


def ds1_likelihood(data: Path) -> Callable[[], float]:
    """The likelihood of DS1's 27 taxa and 1,949 sites on its second tree."""
    names, tips = parse_fasta((data / "DS1.fasta").read_text())
    newick = (data / "DS1.subsampled_10.t.nwk").read_text().splitlines()[1]
    return partial(phylo_log_likelihood, *parse_newick(newick, names), tips)


def _regressions(n: int, p: int, rng: Generator) -> Iterator[Race]:
    theta, X = rng.normal(size=p) / p, rng.normal(size=(n, p))
    y, counts = rng.normal(X @ theta), rng.poisson(np.exp(X @ theta))
    labels = rng.binomial(1, special.expit(X @ theta))
    logit = partial(sm.Logit, labels, X, check_rank=False)
    yield (
        "linear_log_likelihood",
        partial(regression.linear_log_likelihood, theta, 1.5, X, y),
        lambda: stats.norm.logpdf(y, X @ theta, 1.5).sum(),
    )
    yield "fit_linear", partial(regression.fit_linear, X, y), lambda: sm.OLS(y, X).fit().scale
    yield (
        "logistic_log_likelihood",
        partial(regression.logistic_log_likelihood, theta, X, labels),
        lambda: logit().loglike(theta),
    )
    yield (
        "logistic_gradient",
        partial(regression.logistic_gradient, theta, X, labels),
        lambda: logit().score(theta),
    )
    yield (
        "probit_log_likelihood",
        partial(regression.probit_log_likelihood, theta, X, labels),
        lambda: sm.Probit(labels, X, check_rank=False).loglike(theta),
    )
    yield "fit_logistic", partial(glm.fit_logistic, X, labels), lambda: logit().fit(disp=False)
    yield (
        "fit_poisson",
        partial(glm.fit_poisson, X, counts),
        lambda: sm.Poisson(counts, X, check_rank=False).fit(disp=False),
    )


def _mixtures(n: int, d: int, rng: Generator) -> Iterator[Race]:
    weights, means, sds = rng.dirichlet(np.ones(5)), rng.normal(size=(5, d)), rng.uniform(1, 2, 5)
    Y = rng.normal(size=(n, d))
    model = GaussianMixture(5, covariance_type="spherical")
    model.weights_, model.means_ = weights, means
    model.covariances_, model.precisions_cholesky_ = sds**2, 1 / sds
    yield (
        "gmm_log_likelihood",
        partial(mixtures.gmm_log_likelihood, weights, means, sds, Y),
        lambda: model.score_samples(Y).sum(),
    )
    ours = partial(mixtures.sample_gmm, weights, means, sds, n, rng)
    yield "sample_gmm", ours, partial(model.sample, n)


def _networks(n: int, p: int, rng: Generator) -> Iterator[Race]:
    X, y = rng.normal(size=(n, p)), rng.integers(2, size=n)
    model = MLPClassifier([16], "tanh", solver="sgd", batch_size=n, shuffle=False, random_state=0)
    model.partial_fit(X, y, classes=[0, 1])
    (W, v), (b, c) = model.coefs_, model.intercepts_
    arguments = W, b, v[:, 0], c[0], X, y
    yield (
        "mlp_log_likelihood",
        partial(mlp.mlp_log_likelihood, *arguments),
        lambda: log_loss(y, model.predict_proba(X), normalize=False),
    )
    # One step on the whole batch is scikit-learn's only public way to a gradient.
    yield "mlp_gradient", partial(mlp.mlp_gradient, *arguments), partial(model.partial_fit, X, y)
