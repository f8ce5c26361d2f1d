linear_log_likelihood <- function(theta, sd, X, y) sum(dnorm(y, X %*% theta, sd, log = TRUE))

logistic_log_likelihood <- function(theta, X, y) {
  sum(plogis((2 * y - 1) * X %*% theta, log.p = TRUE))
}

probit_log_likelihood <- function(theta, X, y) sum(pnorm((2 * y - 1) * X %*% theta, log.p = TRUE))

gmm_log_likelihood <- function(weights, means, sds, Y) {
  sum(apply(Y, 1, function(y) {
    terms <- log(weights) + sapply(seq_along(sds), function(k) {
      sum(dnorm(y, means[k, ], sds[k], log = TRUE))
    })
    max(terms) + log(sum(exp(terms - max(terms))))
  }))
}
