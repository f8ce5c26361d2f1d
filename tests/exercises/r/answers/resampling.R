parametric_bootstrap <- function(statistic, data, n_resamples) {
  values <- replicate(n_resamples, statistic(rexp(length(data), 1 / mean(data))))
  list(bias = mean(values) - statistic(data), se = sd(values))
}

ar2_residual_bootstrap <- function(statistic, series, n_resamples) {
  lags <- embed(series, 3)
  fit <- lm(lags[, 1] ~ 0 + lags[, 2:3])
  centred <- resid(fit) - mean(resid(fit))
  sd(replicate(n_resamples, {
    later <- filter(sample(centred, replace = TRUE), coef(fit), "recursive", init = series[2:1])
    statistic(c(series[1:2], later))
  }))
}

permutation_test <- function(statistic, x, y, n_resamples) {
  first <- seq_along(x)
  values <- replicate(n_resamples, {
    pooled <- sample(c(x, y))
    statistic(pooled[first], pooled[-first])
  })
  (sum(values >= statistic(x, y)) + 1) / (n_resamples + 1)
}
