take <- function(data, i) if (is.matrix(data)) data[i, , drop = FALSE] else data[i]

resampled <- function(statistic, data, n_resamples) {
  replicate(n_resamples, statistic(take(data, sample(NROW(data), replace = TRUE))))
}

bootstrap_standard_error <- function(statistic, data, n_resamples) {
  sd(resampled(statistic, data, n_resamples))
}

percentile_interval <- function(statistic, data, level, n_resamples) {
  quantile(resampled(statistic, data, n_resamples), (1 + c(-level, level)) / 2)
}

bca_interval <- function(statistic, data, level, n_resamples) {
  values <- resampled(statistic, data, n_resamples)
  z0 <- qnorm(mean(values < statistic(data)))
  jack <- sapply(seq_len(NROW(data)), function(i) statistic(take(data, -i)))
  d <- mean(jack) - jack
  a <- sum(d^3) / (6 * sum(d^2)^1.5)
  z <- z0 + qnorm((1 + c(-level, level)) / 2)
  ends <- quantile(values, pnorm(z0 + z / (1 - a * z)), type = 6)
  list(lower = ends[1], upper = ends[2])
}
