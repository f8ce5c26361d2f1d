score <- function(theta, X, y) drop(crossprod(X, y - plogis(X %*% theta)))

hmc <- function(X, y, prior_sd, step_size, lengths) {
  energy <- function(theta, p) {
    sum(p^2) / 2 - sum(dbinom(y, 1, plogis(X %*% theta), log = TRUE)) + sum(theta^2) / (2 * prior_sd^2)
  }
  kick <- function(theta) step_size / 2 * (score(theta, X, y) - theta / prior_sd^2)
  chain <- matrix(0, length(lengths), 2); theta <- c(-2, 2)
  for (t in seq_along(lengths)) {
    new <- theta; p <- rnorm(2); before <- energy(theta, p)
    for (i in 1:lengths[t]) { p <- p + kick(new); new <- new + step_size * p; p <- p + kick(new) }
    if (log(runif(1)) < before - energy(new, p)) theta <- new
    chain[t, ] <- theta
  }
  chain
}

logistic_hmc <- function(X, y, prior_sd, step_size, n_steps, n_iter) {
  hmc(X, y, prior_sd, step_size, rep(n_steps, n_iter))
}

logistic_random_hmc <- function(X, y, prior_sd, step_size, max_steps, n_iter) {
  hmc(X, y, prior_sd, step_size, sample(max_steps, n_iter, replace = TRUE))
}

noisy_gradient <- function(theta, X, y, prior_sd, batch_size) {
  rows <- sample(length(y), batch_size)
  length(y) / batch_size * score(theta, X[rows, ], y[rows]) - theta / prior_sd^2
}

logistic_sgld <- function(X, y, prior_sd, batch_size, n_iter) {
  chain <- matrix(0, n_iter, 2); theta <- rnorm(2)
  for (t in 1:n_iter) {
    step <- 0.004 + 0.01 / sqrt(t)
    theta <- theta + step / 2 * noisy_gradient(theta, X, y, prior_sd, batch_size) + rnorm(2, 0, sqrt(step))
    chain[t, ] <- theta
  }
  chain
}

logistic_sghmc <- function(X, y, prior_sd, batch_size, n_iter) {
  chain <- matrix(0, n_iter, 2); theta <- v <- c(0, 0)
  for (t in 1:n_iter) {
    v <- 0.8 * v + 5e-4 * noisy_gradient(theta, X, y, prior_sd, batch_size) + rnorm(2, 0, sqrt(2e-4))
    chain[t, ] <- theta <- theta + v
  }
  chain
}

logistic_sgnht <- function(X, y, prior_sd, batch_size, n_iter) {
  chain <- matrix(0, n_iter, 2); theta <- rnorm(2); v <- c(0, 0); xi <- 0.1
  for (t in 1:n_iter) {
    v <- (1 - xi) * v + 1e-3 * noisy_gradient(theta, X, y, prior_sd, batch_size) + rnorm(2, 0, sqrt(2e-4))
    chain[t, ] <- theta <- theta + v
    xi <- xi + mean(v^2) - 1e-3
  }
  chain
}
