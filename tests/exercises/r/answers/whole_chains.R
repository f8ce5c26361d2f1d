rainfall_chain <- function(rain, prior, n_iter) {
  y <- rain$wet
  n <- rain$years
  x <- rnorm(366)
  variances <- numeric(n_iter)
  chances <- matrix(0, n_iter, 366)
  near <- c(1, rep(2, 364), 1)
  for (i in 1:n_iter) {
    variances[i] <- 1 / rgamma(1, prior[1] + 365 / 2, prior[2] + sum(diff(x)^2) / 2)
    for (t in list(seq(2, 366, 2), seq(1, 365, 2))) {
      new <- rnorm(183, (c(0, x)[t] + c(x, 0)[t + 1]) / near[t], sqrt(variances[i] / near[t]))
      log_ratio <- y[t] * (new - x[t]) - n[t] * log((1 + exp(new)) / (1 + exp(x[t])))
      x[t] <- ifelse(log(runif(183)) < log_ratio, new, x[t])
    }
    chances[i, ] <- plogis(x)
  }
  list(variances = variances, chances = chances)
}

change_point_chain <- function(dates, horizon, beta_prior, n_iter) {
  chain <- matrix(0, n_iter, 4)
  t <- runif(1, 0, horizon)
  beta <- 1
  for (i in 1:n_iter) {
    before <- sum(dates < t)
    rates <- rgamma(2, 2 + c(before, length(dates) - before), beta + c(t, horizon - t))
    beta <- rgamma(1, beta_prior[1] + 4, beta_prior[2] + sum(rates))
    new <- rnorm(1, t, 5)
    log_ratio <- (sum(dates < new) - before) * log(rates[1] / rates[2]) + (new - t) * (rates[2] - rates[1])
    if (new > 0 && new < horizon && log(runif(1)) < log_ratio) t <- new
    chain[i, ] <- c(t, beta, rates)
  }
  chain
}
