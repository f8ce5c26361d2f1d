gibbs_bivariate_normal_step <- function(rho, x) {
  x[1] <- rnorm(1, rho * x[2], sqrt(1 - rho^2))
  x[2] <- rnorm(1, rho * x[1], sqrt(1 - rho^2))
  x
}

probit_gibbs_step <- function(X, y, prior_sd, theta) {
  m <- X %*% theta
  side <- 2 * y - 1
  z <- m - side * qnorm(runif(length(y)) * pnorm(side * m))
  V <- solve(crossprod(X) + diag(ncol(X)) / prior_sd^2)
  V %*% crossprod(X, z) + t(chol(V)) %*% rnorm(ncol(X))
}

collapsed_gibbs_step <- function(words, n_topics, n_vocabulary, alpha, beta, z) {
  for (d in 1:nrow(z)) {
    for (i in 1:ncol(z)) {
      z[d, i] <- NA
      n_dk <- tabulate(z[d, ], n_topics)
      n_wk <- tabulate(z[words == words[d, i]], n_topics)
      weights <- (n_dk + alpha) * (n_wk + beta) / (tabulate(z, n_topics) + n_vocabulary * beta)
      z[d, i] <- sample(n_topics, 1, prob = weights)
    }
  }
  z
}
