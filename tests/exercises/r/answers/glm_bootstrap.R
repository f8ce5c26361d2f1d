bootstrap_glm <- function(model, n_resamples) {
  t(replicate(n_resamples, {
    rows <- sample(nrow(model$data), replace = TRUE)
    coef(update(model, data = model$data[rows, ]))
  }))
}

x <- c(0.5, 1.2, 2.0, 3.1)
m <- c(20, 25, 18, 30)
y <- c(6, 9, 10, 19)

fit <- function(rows) {
  X <- cbind(1, x[rows])
  beta <- c(0, 0)
  for (step in 1:6) {
    p <- plogis(drop(X %*% beta))
    beta <- beta + solve(crossprod(X, m[rows] * p * (1 - p) * X), crossprod(X, y[rows] - m[rows] * p))
  }
  drop(beta)
}

set.seed(4)
n <- length(x)
estimate <- coef(glm(cbind(y, m - y) ~ x, binomial))
fits <- t(replicate(4000, fit(sample(n, replace = TRUE))))

glm_variances <- apply(fits, 2, var)
glm_bias <- colMeans(fits) - estimate
glm_percentiles <- t(apply(fits, 2, quantile, c(0.025, 0.975)))

left_out <- sapply(1:n, function(i) fit(-i))
glm_bca <- t(sapply(1:2, function(j) {
  z0 <- qnorm(mean(fits[, j] < estimate[j]))
  d <- mean(left_out[j, ]) - left_out[j, ]
  a <- sum(d^3) / (6 * sum(d^2)^1.5)
  z <- z0 + qnorm(c(0.025, 0.975))
  quantile(fits[, j], pnorm(z0 + z / (1 - a * z)))
}))
