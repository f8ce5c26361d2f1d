"""What is known of R's own names without asking R."""

import re

#: The names of R's own that students most often reuse for something else.
MASKED = frozenset(
    """
    abs all any apply beta c cat choose class col cor cov cumsum D data dbeta dbinom density det df
    dexp dgamma diag diff digamma dim dist dnorm dpois dt dunif exp F factor factorial filter floor
    gamma grid hist I integrate kernel kmeans lbeta length lgamma list lm log matrix max mean median
    min mode names norm optim optimize order pi plot pnorm print prod q qnorm quantile range rank
    rbeta rbinom rcauchy rchisq rep replicate rev rexp rgamma rgeom rnbinom rnorm round row rpois rt
    runif rweibull sample scale sd seq sigma sign simulate solve sort sqrt step sum summary t T
    table time update var weights which
    """.split()
)

#: `T` and `F` stand for TRUE and FALSE in these calls, and as a named argument of any.
TAKES_FLAGS = {"sample", "sample.int", "while", "if", "ifelse", "rep", "return", "<-", "="}

#: Calls whose result is never a function.
GIVES_DATA = re.compile(
    r"a chain|[-+!~]|c|t|abs|array|cbind|cumsum|data\.frame|density|diag|exp|floor|integer|length"
    r"|list|log|matrix|max|mean|min|ncol|nrow|numeric|outer|rbind|rep|replicate|round|sample|sd|seq"
    r"|solve|sqrt|sum|table|var|vector|[slmv]?apply|read[._].*|as\.(numeric|matrix|vector|integer)"
    r"|[dpqr](beta|binom|cauchy|chisq|exp|gamma|geom|lnorm|nbinom|norm|pois|t|unif|weibull)"
)
#: Calls whose result is always one.
GIVES_FUNCTION = {
    *("Vectorize", "Negate", "approxfun", "splinefun", "stepfun", "ecdf", "match.fun"),
    *("cmpfun", "compose", "memoise", "partial"),
}
#: Code that may make a function.
MAKES_FUNCTION = re.compile(rf"function|\\\(|{'|'.join(sorted(GIVES_FUNCTION))}")
#: Calls whose result may be an environment, which changes in place.
GIVES_ENVIRONMENT = {"new.env", "environment", "as.environment", "list2env"}

#: Packages that only draw or typeset, and the calls that show that code uses them.
DISPLAY_PACKAGES = frozenset(
    """
    bayesplot bookdown corrplot cowplot DT formatR GGally ggplot2 ggpubr ggthemes gridExtra
    kableExtra knitr latex2exp lattice pander patchwork plotly RColorBrewer rmarkdown stargazer
    tinytex viridis xtable
    """.split()
)
DISPLAYING = re.compile(
    r".*plot.*|(gg|geom_|cut_|mcmc_|kable|plot_).*|aes|histogram|grid\.arrange|TeX|xtable|pander"
)

#: What these would run stands among the statements already.
SOURCING = ("source", "sys.source")
