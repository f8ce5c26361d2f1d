"""The built-in catalogue: one module per topic."""

#: In teaching order.
TOPICS = (
    "generators",
    "discrete",
    "waiting",
    "inversion",
    "densities",
    "normal",
    "gamma",
    "rejection",
    "multivariate",
    "processes",
    "likelihoods",
    "regression",
    "latent_variables",
    "phylogenetics",
    "exponential_families",
    "networks",
    "dirichlet_process",
    "descent",
    "newton",
    "stochastic_descent",
    "em",
    "mixture_em",
    "hidden_markov",
)
