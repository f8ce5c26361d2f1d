with_error <- function(values) {
  list(estimate = mean(values), se = sd(values) / sqrt(length(values)))
}

monte_carlo_estimate <- function(h, sample, n) with_error(h(sample(n)))

importance_normal_tail <- function(threshold, rate, n) {
  e <- rexp(n, rate)
  unlist(with_error(dnorm(threshold + e) / dexp(e, rate)))
}

antithetic_estimate <- function(h, n_pairs) {
  u <- runif(n_pairs)
  as.data.frame(with_error((h(u) + h(1 - u)) / 2))
}

self_normalised_estimate <- function(values, log_target, log_proposal) {
  w <- exp(log_target - log_proposal - max(log_target - log_proposal))
  w <- w / sum(w)
  estimate <- sum(w * values)
  list(w, estimate, sqrt(sum(w^2 * (values - estimate)^2)))
}
