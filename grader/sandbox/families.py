"""The families of ready-made draws that an exercise may allow. Combine them with `|`.

Any other family goes by NumPy's name for its sampler: `UNIFORMS | {"exponential"}`.
"""

UNIFORMS = frozenset({"uniform"})
NORMALS = frozenset({"normal"})
GAMMAS = frozenset({"gamma"})

# What NumPy, SciPy and the standard library call each family's samplers and quantile functions.
_OTHER_NAMES = {
    "uniform": "random rand random_sample ranf sample integers randint random_integers tomaxint"
    " bytes permutation permuted shuffle",
    "normal": "standard_normal standardnormal randn gauss normalvariate norm inv_cdf samples"
    " ndtri ndtri_exp erfinv erfcinv",
    "gamma": "standard_gamma gammavariate gammaincinv gammainccinv gdtrix",
    "exponential": "standard_exponential expovariate expon",
    "beta": "betavariate betaincinv betainccinv",
    "binomial": "binomialvariate binom bernoulli bdtrik",
    "chisquare": "chi2 chdtri",
    "geometric": "geom",
    "negative_binomial": "nbinom nbdtrik",
    "poisson": "pdtrik",
    "standard_cauchy": "cauchy",
    "standard_t": "t stdtrit",
    "choice": "choices",
}
_FAMILIES = {name: family for family, names in _OTHER_NAMES.items() for name in names.split()}


def family_of(name: str) -> str:
    return _FAMILIES.get(name, name)


def describe(may_use: frozenset[str]) -> str:
    """What may be used, as the object of a sentence."""
    names = sorted(may_use, key=lambda family: (family != "uniform", family))
    if not names:
        return "no random draws"
    uniforms = "`rng.random`, `rng.uniform`, `rng.integers`"
    examples = ", ".join(uniforms if name == "uniform" else f"`rng.{name}`" for name in names)
    return f"only {' and '.join(names)} draws ({examples} and the like)"
