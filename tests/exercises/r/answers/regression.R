fit_linear <- function(X, y) {
  theta <- qr.solve(X, y, tol = 1e-14)
  list(theta = theta, sd = sqrt(mean((y - X %*% theta)^2)))
}

logistic_gradient <- function(theta, X, y) t(X) %*% (y - plogis(X %*% theta))

fit_logistic <- function(X, y) coef(glm(y ~ X - 1, binomial, control = list(epsilon = 1e-12)))

fit_glm <- function(X, y) {
  fit <- glm.fit(X, y, family = poisson(), control = list(epsilon = 1e-12))
  list(fit$coefficients, t(X) %*% (fit$fitted.values * X))
}
