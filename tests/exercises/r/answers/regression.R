fit_linear <- function(X, y) {
  theta <- qr.solve(X, y, tol = 1e-14)
  list(theta = theta, sd = sqrt(mean((y - X %*% theta)^2)))
}

logistic_gradient <- function(theta, X, y) t(X) %*% (y - plogis(X %*% theta))

fit_logistic <- function(X, y) {
  theta <- rep(0, ncol(X))
  repeat {
    mu <- c(plogis(X %*% theta))
    step <- solve(t(X) %*% (mu * (1 - mu) * X), t(X) %*% (y - mu))
    theta <- theta + step
    if (max(abs(step)) < 1e-8) return(theta)
  }
}

fit_glm <- function(X, y) {
  theta <- qr.solve(X, log(y + 0.5))
  repeat {
    mu <- c(exp(X %*% theta))
    information <- t(X) %*% diag(mu) %*% X
    step <- solve(information, t(X) %*% (y - mu))
    theta <- theta + c(step)
    if (all(abs(step) < 1e-8)) return(list(theta, information))
  }
}
