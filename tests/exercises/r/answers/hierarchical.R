scale_step <- function(log_density, value, step_size) {
  proposal <- value * exp(step_size * rnorm(1))
  log_ratio <- log_density(proposal) - log_density(value) + log(proposal / value)
  if (log(runif(1)) < log_ratio) proposal else value
}

pump_failures_step <- function(failures, times, alpha_prior, beta_prior, step_size, x) {
  n <- length(times)
  lambda <- rgamma(n, x[1] + failures, x[2] + times)
  beta <- rgamma(1, beta_prior[1] + n * x[1], beta_prior[2] + sum(lambda))
  log_density <- function(a) {
    dgamma(a, alpha_prior[1], alpha_prior[2], log = TRUE) + sum(dgamma(lambda, a, beta, log = TRUE))
  }
  c(alpha = scale_step(log_density, x[1], step_size), beta = beta, lambda)
}

eight_schools_step <- function(y, sds, prior_scale, step_size, x) {
  log_density <- function(t) {
    sum(dnorm(y, x[1], sqrt(sds^2 + t^2), log = TRUE)) - log1p((t / prior_scale)^2)
  }
  tau <- scale_step(log_density, x[2], step_size)
  w <- 1 / (sds^2 + tau^2)
  v <- 1 / (sum(w) + 1 / prior_scale^2)
  mu <- rnorm(1, v * sum(w * y), sqrt(v))
  v <- 1 / (1 / sds^2 + 1 / tau^2)
  c(mu, tau, rnorm(length(y), v * (y / sds^2 + mu / tau^2), sqrt(v)))
}
