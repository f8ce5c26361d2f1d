fit_linkage <- function(theta, counts, n_steps) {
  log_likelihood <- function(t) dmultinom(counts, prob = c(2 + t, 1 - t, 1 - t, t), log = TRUE)
  trace <- log_likelihood(theta)
  for (i in seq_len(n_steps)) {
    hidden <- counts[1] * theta / (2 + theta)
    theta <- (hidden + counts[4]) / (hidden + sum(counts[2:4]))
    trace <- c(trace, log_likelihood(theta))
  }
  list(theta = theta, trace = trace)
}

fit_moth_alleles <- function(p_c, p_i, counts, n_steps) {
  p <- c(p_c, p_i, 1 - p_c - p_i)
  colours <- function(p) c(1 - (1 - p[1])^2, p[2]^2 + 2 * p[2] * p[3], p[3]^2)
  trace <- dmultinom(counts, prob = colours(p), log = TRUE)
  for (i in seq_len(n_steps)) {
    black <- counts[1] * p[1] * c(p[1], 2 * p[2], 2 * p[3]) / colours(p)[1]
    mottled <- counts[2] * p[2] * c(p[2], 2 * p[3]) / colours(p)[2]
    alleles <- c(
      sum(black) + black[1],
      black[2] + sum(mottled) + mottled[1],
      black[3] + mottled[2] + 2 * counts[3]
    )
    p <- alleles / sum(alleles)
    trace <- c(trace, dmultinom(counts, prob = colours(p), log = TRUE))
  }
  list(p_c = p[1], p_i = p[2], trace = trace)
}

fit_censored_exponential <- function(rate, times, censored, n_steps) {
  rates <- rate
  for (i in seq_len(n_steps)) {
    rate <- 1 / mean(times + censored / rate)
    rates <- c(rates, rate)
  }
  list(rate, sum(!censored) * log(rates) - rates * sum(times))
}

fit_exponential_maxima <- function(rates, maxima, which, n_steps) {
  log_likelihood <- function(r) {
    sum(dexp(maxima, r[which], log = TRUE), pexp(maxima, r[3 - which], log.p = TRUE))
  }
  trace <- log_likelihood(rates)
  for (i in seq_len(n_steps)) {
    rates <- sapply(1:2, function(j) {
      1 / mean(ifelse(which == j, maxima, 1 / rates[j] - maxima / expm1(rates[j] * maxima)))
    })
    trace <- c(trace, log_likelihood(rates))
  }
  list(rates = rates, trace = trace)
}
