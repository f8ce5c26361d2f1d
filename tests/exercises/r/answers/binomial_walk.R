binomial_walk_step <- function(successes, trials, prior, x) {
  eta <- x[-1]
  n <- length(eta)
  for (t in c(seq(1, n, 2), seq(2, n, 2))) {
    neighbours <- eta[c(if (t > 1) t - 1, if (t < n) t + 1)]
    proposal <- rnorm(1, mean(neighbours), sqrt(x[1] / length(neighbours)))
    fit <- dbinom(successes[t], trials[t], plogis(c(eta[t], proposal)), log = TRUE)
    if (log(runif(1)) < fit[2] - fit[1]) eta[t] <- proposal
  }
  c(1 / rgamma(1, prior[1] + (n - 1) / 2, prior[2] + sum(diff(eta)^2) / 2), eta)
}
