sample_gmm <- function(weights, means, sds, size) {
  k <- sample(length(weights), size, replace = TRUE, prob = weights)
  means[k, ] + sds[k] * matrix(rnorm(size * ncol(means)), size)
}

sample_lda_corpus <- function(alpha, topics, n_words, size) {
  lapply(1:size, function(document) {
    shares <- rgamma(length(alpha), alpha)
    sample(ncol(topics), n_words, replace = TRUE, prob = shares %*% topics)
  })
}

lda_log_likelihood <- function(alpha, topics, words) {
  log_b <- function(a) sum(lgamma(a)) - lgamma(sum(a))
  assignments <- expand.grid(rep(list(seq_along(alpha)), length(words)))
  log(sum(apply(assignments, 1, function(z) {
    prod(topics[cbind(z, words)]) * exp(log_b(alpha + tabulate(z, length(alpha))) - log_b(alpha))
  })))
}
