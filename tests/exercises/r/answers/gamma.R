sample_erlang <- function(shape, rate, size) {
  -colSums(matrix(log(runif(shape * size)), shape)) / rate
}

small_shape <- function(shape) {
  c <- 1 / (1 / shape + exp(-1))
  repeat {
    u <- runif(1)
    x <- if (u < c / shape) (u * shape / c)^(1 / shape) else -log((1 - u) / c)
    if (runif(1) <= if (x < 1) exp(-x) else x^(shape - 1)) return(x)
  }
}

large_shape <- function(shape) {
  m <- shape - 1
  log_f <- function(x) m * log(x / m) + m - x
  ends <- shape + c(-1, 1) * sqrt(2 * shape - 1)
  v <- (ends - m) * exp(log_f(ends) / 2)
  repeat {
    u <- runif(1)
    x <- m + runif(1, v[1], v[2]) / u
    if (x > 0 && 2 * log(u) <= log_f(x)) return(x)
  }
}

sample_gamma <- function(shape, rate, size) {
  gamma <- if (shape <= 1) small_shape else large_shape
  replicate(size, gamma(shape)) / rate
}

sample_beta <- function(a, b, size) {
  x <- rgamma(size, a)
  x / (x + rgamma(size, b))
}
