accepts <- function(log_ratio) isTRUE(log(runif(1)) < log_ratio)

metropolis_step <- function(log_target, x, step_size) {
  y <- x + step_size * rnorm(length(x))
  if (accepts(log_target(y) - log_target(x))) y else x
}

log_scale_metropolis_step <- function(log_target, x, step_size) {
  y <- x * exp(step_size * rnorm(1))
  if (accepts(log_target(y) - log_target(x) + log(y / x))) y else x
}

independence_step <- function(log_target, sample_proposal, log_proposal, x) {
  y <- sample_proposal(1)
  if (accepts(log_target(y) - log_target(x) + log_proposal(x) - log_proposal(y))) y else x
}

metropolis_chain <- function(log_target, x, step_size, n_draws, burn_in) {
  chain <- matrix(NA, burn_in + n_draws, length(x))
  for (i in 1:nrow(chain)) chain[i, ] <- x <- metropolis_step(log_target, x, step_size)
  chain[burn_in + 1:n_draws, ]
}
