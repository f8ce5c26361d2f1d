"""The families of ready-made draws that an exercise may allow. Combine them with `|`.

Any other family goes by NumPy's name for its sampler: `UNIFORMS | {"exponential"}`.
"""

from fairdraw.submissions.program import Language

UNIFORMS = frozenset({"uniform"})
NORMALS = frozenset({"normal"})
GAMMAS = frozenset({"gamma"})

# What Python's libraries call each family's samplers and quantile functions.
_OTHER_NAMES = {
    "uniform": "random rand random_sample ranf sample integers randint random_integers tomaxint"
    " bytes permutation permuted shuffle rand_like randint_like randperm uniform_ random_",
    "normal": "standard_normal standardnormal randn gauss normalvariate norm inv_cdf samples"
    " ndtri ndtri_exp erfinv erfcinv randn_like normal_ erfinv_",
    "gamma": "standard_gamma gammavariate gammaincinv gammainccinv gdtrix",
    "exponential": "standard_exponential expovariate expon exponential_",
    "beta": "betavariate betaincinv betainccinv",
    "binomial": "binomialvariate binom bernoulli bernoulli_ bdtrik",
    "chisquare": "chi2 chdtri",
    "geometric": "geom geometric_",
    "lognormal": "log_normal_",
    "negative_binomial": "nbinom negativebinomial nbdtrik",
    "poisson": "pdtrik",
    "standard_cauchy": "cauchy cauchy_",
    "standard_t": "t studentt stdtrit",
    "choice": "choices",
}
_FAMILIES = {name: family for family, names in _OTHER_NAMES.items() for name in names.split()}

# In R, each law has a sampler and a quantile function, as `rexp` and `qexp`.
_R_LAWS = {
    "beta": "beta",
    "binomial": "binom",
    "chisquare": "chisq",
    "exponential": "exp",
    "f": "f",
    "gamma": "gamma",
    "geometric": "geom",
    "hypergeometric": "hyper",
    "logistic": "logis",
    "lognormal": "lnorm",
    "negative_binomial": "nbinom",
    "normal": "norm",
    "poisson": "pois",
    "signrank": "signrank",
    "standard_cauchy": "cauchy",
    "standard_t": "t",
    "uniform": "unif",
    "weibull": "weibull",
    "wilcox": "wilcox",
}
_R_FAMILIES = {
    **{f"stats::{kind}{law}": family for family, law in _R_LAWS.items() for kind in "rq"},
    "base::sample.int": "uniform",
    "stats::rmultinom": "multinomial",
    "stats::rWishart": "wishart",
    "MASS::mvrnorm": "multivariate_normal",
    "MASS::rnegbin": "negative_binomial",
    "mvtnorm::rmvnorm": "multivariate_normal",
    "gtools::rdirichlet": "dirichlet",
    "MCMCpack::rdirichlet": "dirichlet",
}


def family_of(name: str) -> str:
    return _FAMILIES.get(name, name)


def refused_in_r(may_use: frozenset[str]) -> dict[str, list[str]]:
    """The functions that `may_use` leaves out, by package."""
    refused: dict[str, list[str]] = {}
    for function, family in _R_FAMILIES.items():
        if family not in map(family_of, may_use):
            package, name = function.split("::")
            refused.setdefault(package, []).append(name)
    return refused


def describe(may_use: frozenset[str], language: Language = "python") -> str:
    """What may be used, as the object of a sentence."""
    names = sorted(may_use, key=lambda family: (family != "uniform", family))
    if not names:
        return "no random draws"
    examples = ", ".join(f"`{sampler}`" for name in names for sampler in _examples(name, language))
    allowed = f"only {' and '.join(names)} draws"
    return f"{allowed} ({examples} and the like)" if examples else allowed


def _examples(family: str, language: Language) -> list[str]:
    if language == "python":
        names = ["random", "uniform", "integers"] if family == "uniform" else [family]
        return [f"rng.{name}" for name in names]
    if family == "uniform":
        return ["runif", "sample"]
    functions = [name for name, its in _R_FAMILIES.items() if its == family_of(family)]
    return [name.removeprefix("stats::") for name in functions[:1]]
