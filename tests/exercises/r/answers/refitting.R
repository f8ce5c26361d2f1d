z <- rep(c(0.3, 0.5, 0.2, 0.9), 10)
u <- rep(c(1, 0, 0, 1), 10)

em <- function(z, u) {
  rates <- c(1, 1)
  repeat {
    below <- function(rate) 1 / rate - z / (exp(rate * z) - 1)
    new <- 1 / c(mean(u * z + (1 - u) * below(rates[1])), mean((1 - u) * z + u * below(rates[2])))
    if (max(abs(new - rates)) < 1e-5) return(new)
    rates <- new
  }
}
em_rates <- em(z, u)

set.seed(3)
fits <- t(replicate(1000, {
  rows <- sample(length(z), replace = TRUE)
  em(z[rows], u[rows])
}))
em_bootstrap <- list(
  standard_errors = apply(fits, 2, sd),
  bias = colMeans(fits) - em_rates,
  correlation = cor(fits)[1, 2]
)

ar2_bootstrap <- function(series, n_resamples) {
  n <- length(series)
  fit <- function(x) .lm.fit(cbind(x[2:(n - 1)], x[1:(n - 2)]), x[3:n])
  beta <- fit(series)$coefficients
  e <- fit(series)$residuals
  e <- e - mean(e)
  fits <- replicate(n_resamples, {
    x <- c(series[sample(n - 1, 1) + 0:1], sample(e, replace = TRUE))
    for (t in 3:n) x[t] <- x[t] + beta[1] * x[t - 1] + beta[2] * x[t - 2]
    fit(x)$coefficients
  })
  list(bias = rowMeans(fits) - beta, variance = apply(fits, 1, var))
}

permutation_f_test <- function(values, groups, n_resamples) {
  X <- model.matrix(~ factor(groups))
  f <- function(y) {
    within <- sum(.lm.fit(X, y)$residuals^2)
    (sum((y - mean(y))^2) - within) / 2 / (within / (length(y) - 3))
  }
  mean(replicate(n_resamples, f(sample(values))) >= f(values))
}
