gamma_by_rejection <- function(shape, n) {
  c <- 1 / (1 / shape + exp(-1))
  draws <- numeric(n)
  tries <- 0
  for (i in 1:n) repeat {
    tries <- tries + 1
    u <- runif(2)
    x <- if (u[1] < c / shape) (shape * u[1] / c)^(1 / shape) else log(c / (1 - u[1]))
    draws[i] <- x
    if (u[2] < (if (x < 1) exp(-x) else x^(shape - 1))) break
  }
  list(draws = draws, tries = tries)
}

gamma_by_ratio <- function(shape, n) {
  log_a <- (shape - 1) / 2 * (log(shape - 1) - 1)
  log_b <- (shape + 1) / 2 * (log(shape + 1) - 1)
  x <- c()
  count <- 0
  while (length(x) < n) {
    m <- n - length(x)
    log_u <- log_a + log(runif(m))
    log_x <- log_b + log(runif(m)) - log_u
    x <- c(x, exp(log_x[2 * log_u <= (shape - 1) * log_x - exp(log_x)]))
    count <- count + m
  }
  list(x = x, count = count)
}

rejection <- function(y, size) {
  f <- function(theta) (2 + theta)^y[1] * (1 - theta)^(y[2] + y[3]) * theta^y[4]
  bound <- optimize(f, c(0, 1), maximum = TRUE)$objective
  draws <- c()
  proposals <- 0
  while (length(draws) < size) {
    theta <- runif(size - length(draws))
    proposals <- proposals + length(theta)
    draws <- c(draws, theta[runif(length(theta)) < f(theta) / bound])
  }
  list(draws = draws, proposals = proposals)
}

sample_linkage <- function(counts, size) rejection(counts, size)$draws

counts <- c(125, 18, 20, 34)
proposals_per_draw <- rejection(counts, 10000)$proposals / 10000
