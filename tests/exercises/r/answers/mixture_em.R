e_step <- function(weights, means, sds, Y) {
  joint <- matrix(0, nrow(Y), length(weights))
  for (k in seq_along(weights)) {
    joint[, k] <- log(weights[k]) + colSums(dnorm(t(Y), means[k, ], sds[k], log = TRUE))
  }
  top <- apply(joint, 1, max)
  totals <- top + log(rowSums(exp(joint - top)))
  list(shares = exp(joint - totals), log_likelihood = sum(totals))
}

gmm_em_step <- function(weights, means, sds, Y) {
  shares <- e_step(weights, means, sds, Y)$shares
  sizes <- colSums(shares)
  means <- crossprod(shares, Y) / sizes
  for (k in seq_along(sizes)) {
    sds[k] <- sqrt(sum(shares[, k] * sweep(Y, 2, means[k, ])^2) / (ncol(Y) * sizes[k]))
  }
  list(weights = sizes / nrow(Y), means = means, sds = sds)
}

fit_gmm <- function(weights, means, sds, Y, n_steps) {
  fit <- list(weights = weights, means = means, sds = sds)
  trace <- e_step(weights, means, sds, Y)$log_likelihood
  for (i in seq_len(n_steps)) {
    fit <- gmm_em_step(fit$weights, fit$means, fit$sds, Y)
    trace[i + 1] <- e_step(fit$weights, fit$means, fit$sds, Y)$log_likelihood
  }
  c(fit, list(trace = trace))
}
