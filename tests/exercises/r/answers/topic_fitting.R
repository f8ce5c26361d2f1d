fit_lda_mean_field <- function(alpha, eta, counts) {
  K <- length(alpha); weights <- function(a) exp(digamma(a) - digamma(rowSums(a)))
  one_fit <- function(start) {
    lam <- matrix(rgamma(K * ncol(counts), 100, 100), K); gamma <- matrix(1, nrow(counts), K)
    for (sweep in 1:100) {
      words <- weights(lam); shares <- weights(gamma)
      gamma <- t(alpha + t(shares * (counts / shares %*% words) %*% t(words)))
      shares <- weights(gamma)
      lam <- eta + words * t(shares) %*% (counts / shares %*% words)
    }
    list(lam = lam, gamma = gamma)
  }
  fits <- lapply(1:3, one_fit)
  fits[[which.max(sapply(fits, function(fit) sum(counts * log(weights(fit$gamma) %*% weights(fit$lam)))))]]
}
