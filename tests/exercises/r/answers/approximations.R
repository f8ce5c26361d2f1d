laplace_logistic <- function(X, y, prior_sd) {
  d <- ncol(X)
  m <- numeric(d)
  for (i in 1:50) {
    p <- drop(plogis(X %*% m))
    H <- crossprod(X, p * (1 - p) * X) + diag(d) / prior_sd^2
    m <- m + solve(H, crossprod(X, y - p) - m / prior_sd^2)
  }
  f <- sum(plogis((2 * y - 1) * X %*% m, log.p = TRUE), dnorm(m, 0, prior_sd, log = TRUE))
  list(mode = m, covariance = solve(H), evidence = f + (d * log(2 * pi) - determinant(H)$modulus) / 2)
}

nested_laplace_smoother <- function(y, noise_sd, precisions, prior_rate) {
  n <- length(y)
  R <- crossprod(diff(diag(n), differences = 2))
  means <- variances <- logs <- NULL
  for (theta in precisions) {
    Q <- theta * R + diag(n) / noise_sd^2
    m <- solve(Q, y / noise_sd^2)
    means <- cbind(means, m)
    variances <- cbind(variances, diag(solve(Q)))
    prior <- (n - 2) / 2 * log(theta) - theta * (prior_rate + sum(diff(m, differences = 2)^2) / 2)
    logs <- c(logs, prior + sum(dnorm(y, m, noise_sd, log = TRUE)) - determinant(Q)$modulus / 2)
  }
  weights <- prop.table(exp(logs - max(logs)))
  centre <- means %*% weights
  list(weights, centre, sqrt((variances + (means - c(centre))^2) %*% weights))
}

rejection_abc <- function(sample_prior, simulate, observed, tolerance, size) {
  replicate(size, {
    repeat {
      theta <- sample_prior()
      if (sqrt(sum((simulate(theta) - observed)^2)) <= tolerance) break
    }
    theta
  })
}
