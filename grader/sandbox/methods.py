"""The kinds of ready-made method that an exercise may ask students to write for themselves.

An exercise names only the kinds that would do its whole work. So `acf` is refused where the task is
an autocorrelation, and is a helper where the task is an effective sample size.
"""

from collections.abc import Iterable
from typing import NamedTuple

from fairdraw.submissions.program import Language


class Method(NamedTuple):
    """One kind. A statement shows the first two of its names in the student's language."""

    #: What they are, in a sentence.
    words: str
    #: Functions, classes or whole modules, by dotted name. A `*` stands for any letters.
    python: str
    r: str


METHODS = {
    "autocorrelation": Method(
        "autocorrelations",
        """statsmodels.tsa.stattools.acf statsmodels.tsa.stattools.acovf arviz.*.autoco*
        arviz_stats.*.autoco* emcee.autocorr numpyro.diagnostics""",
        "stats::acf coda::autocorr coda::autocorr.diag forecast::Acf posterior::autoco*",
    ),
    "derivatives": Method(
        "numerical derivatives",
        """scipy.differentiate scipy.optimize.approx_fprime scipy.optimize.approx_derivative
        statsmodels.tools.numdiff numdifftools""",
        """numDeriv::grad stats::numericDeriv numDeriv::jacobian pracma::grad pracma::jacobian
        maxLik::numericGradient nloptr::nl.grad""",
    ),
    "diagnostics": Method(
        "diagnostics of chains",
        """arviz.*.ess arviz.*.rhat arviz.*.mcse arviz_stats.*.ess arviz_stats.*.rhat
        arviz_stats.*.mcse emcee.autocorr.integrated_time numpyro.diagnostics.effective_sample_size
        numpyro.diagnostics.*gelman_rubin blackjax.diagnostics""",
        """coda::effectiveSize coda::gelman.diag coda::batchSE posterior::ess_* posterior::rhat*
        posterior::mcse_* mcmcse::* mcmc::initseq rstan::Rhat rstan::ess_*""",
    ),
    "least_squares": Method(
        "regression fits",
        """sklearn.linear_model statsmodels.regression scipy.stats.linregress""",
        "stats::lm stats::lm.fit stats::.lm.fit stats::lm.wfit stats::lsfit",
    ),
    "mcmc": Method(
        "MCMC samplers",
        "pymc.sampling emcee.ensemble pymc.step_methods blackjax numpyro.infer pyro.infer",
        "mcmc::metrop MCMCpack::MCMCmetrop1R adaptMCMC::MCMC LearnBayes::rwmetrop hmclearn::hmc",
    ),
    "models": Method(
        "models",
        """sklearn.linear_model statsmodels.discrete statsmodels.genmod.generalized_linear_model
        statsmodels.base.model.GenericLikelihoodModel sklearn.discriminant_analysis sklearn.mixture
        sklearn.naive_bayes sklearn.neural_network sklearn.neighbors.KNeighborsClassifier
        sklearn.decomposition.LatentDirichletAllocation sklearn.metrics.log_loss hmmlearn
        pomegranate gensim""",
        """stats::glm MASS::lda stats::glm.fit MASS::qda MASS::glm.nb class::knn FNN::knn
        caret::train caret::knn3* e1071::naiveBayes mda::fda nnet::nnet nnet::multinom mgcv::gam
        glmnet::glmnet mclust::Mclust* mclust::em* mclust::me* mclust::estep* mclust::mstep*
        mixtools::*EM HMM::* HiddenMarkov::* topicmodels::LDA phangorn::pml""",
    ),
    "optimisers": Method(
        "optimisers",
        "scipy.optimize torch.optim optax",
        """stats::optim stats::nlm stats::nlminb stats::nls stats::constrOptim stats4::mle
        maxLik::max* optimx::optim* nloptr::* nleqslv::nleqslv""",
    ),
    "resampling": Method(
        "resampling methods",
        """scipy.stats.bootstrap scipy.stats.permutation_test scipy.stats.monte_carlo_test
        sklearn.model_selection.cross_val* arch.bootstrap mlxtend.evaluate""",
        """boot::boot boot::boot.ci boot::tsboot boot::cv.glm bootstrap::boot* bootstrap::bcanon
        bootstrap::crossval coin::*_test""",
    ),
}


def names_of(methods: Iterable[str], language: Language) -> list[str]:
    """The libraries' names for these kinds of method."""
    kinds = [METHODS[method] for method in sorted(methods)]
    return [name for kind in kinds for name in getattr(kind, language).split()]


def describe(methods: Iterable[str], language: Language) -> list[str]:
    """A phrase for each kind, with examples."""
    phrases = []
    for method in sorted(methods):
        names = names_of([method], language)[:2]
        shown = [name.removeprefix("stats::").replace(".*.", ".") for name in names]
        phrases.append(f"{METHODS[method].words} (`{shown[0]}`, `{shown[1]}` and the like)")
    return phrases
