latents <- function(means, sd, y) {
  side <- 2 * y - 1
  means - side * sd * qnorm(runif(length(y)) * pnorm(side * means / sd))
}

probit_variance_chain <- function(X, y, prior_sd, shape, scale, n_iter) {
  chain <- matrix(0, n_iter, 3); theta <- c(0, 0); variance <- 1
  for (t in 1:n_iter) {
    z <- latents(drop(X %*% theta), sqrt(variance), y)
    V <- solve(crossprod(X) / variance + diag(2) / prior_sd^2)
    theta <- drop(V %*% crossprod(X, z) / variance + t(chol(V)) %*% rnorm(2))
    variance <- 1 / rgamma(1, shape + length(y) / 2, scale + sum((z - X %*% theta)^2) / 2)
    chain[t, ] <- c(theta, variance)
  }
  chain
}

probit_rescaled_chain <- function(X, y, n_iter) {
  chain <- matrix(0, n_iter, 2); theta <- c(0, 0); V <- solve(crossprod(X)); root <- t(chol(V))
  for (t in 1:n_iter) {
    z <- latents(drop(X %*% theta), 1, y)
    fit <- V %*% crossprod(X, z)
    g <- sqrt(rgamma(1, length(y) / 2, sum((z - X %*% fit)^2) / 2))
    chain[t, ] <- theta <- drop(g * fit + root %*% rnorm(2))
  }
  chain
}
