sample_dirichlet <- function(alpha, size) {
  gammas <- sapply(alpha, function(shape) rgamma(size, shape))
  if (size == 1) gammas / sum(gammas) else as.data.frame(gammas / rowSums(gammas))
}

sample_multivariate_normal <- function(mean, cov, size) {
  t(mean + t(chol(cov)) %*% matrix(rnorm(size * length(mean)), ncol = size))
}
