with_interval <- function(terms) {
  reach <- qnorm(0.975) * sd(terms) / sqrt(length(terms))
  list(estimate = mean(terms), lower = mean(terms) - reach, upper = mean(terms) + reach)
}

tail_by_counting <- function(threshold, n) with_interval(rnorm(n) > threshold)

weight <- function(threshold, u) {
  x <- sqrt(threshold^2 - 2 * log(u))
  dnorm(x) / (x * exp((threshold^2 - x^2) / 2))
}

tail_by_weighting <- function(threshold, n) {
  w <- weight(threshold, runif(n))
  mean(w) + c(0, -1.96, 1.96) * sd(w) / sqrt(n)
}

tail_by_pairing <- function(threshold, n) {
  u <- runif(n)
  means <- (weight(threshold, u) + weight(threshold, 1 - u)) / 2
  mean(means) + c(0, -1.96, 1.96) * sd(means) / sqrt(n)
}

log_likelihood <- function(theta, y) y[1] * log(2 + theta) + (y[2] + y[3]) * log(1 - theta) + y[4] * log(theta)

linkage_posterior_mean <- function(counts, prior, n) {
  theta <- rbeta(n, 3, 2)
  log_ratio <- dbeta(theta, prior[1], prior[2], log = TRUE) - dbeta(theta, 3, 2, log = TRUE)
  weighted.mean(theta, exp(log_likelihood(theta, counts) + log_ratio))
}

linkage_chain <- function(counts, n_iter) {
  chain <- rep(0.1, n_iter)
  for (i in 2:n_iter) {
    proposal <- runif(1)
    ratio <- log_likelihood(proposal, counts) - log_likelihood(chain[i - 1], counts)
    chain[i] <- if (log(runif(1)) < ratio) proposal else chain[i - 1]
  }
  chain
}
