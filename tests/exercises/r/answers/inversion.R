sample_uniform <- function(low, high, size) matrix(low + (high - low) * runif(size), ncol = 1)

sample_exponential <- function(rate, size) -log(runif(size)) / rate

sample_cauchy <- function(size) data.frame(x = tan(pi * (runif(size) - 0.5)))

sample_by_inversion <- function(alpha, size) {
  c <- 1 / (1 / alpha + exp(-1))
  u <- runif(size)
  ifelse(u < c / alpha, (u * alpha / c)^(1 / alpha), -log((1 - u) / c))
}

sample_logistic <- function(location, scale, size) {
  u <- runif(size)
  location + scale * log(u / (1 - u))
}
