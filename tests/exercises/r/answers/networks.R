hidden_units <- function(W, b, X) tanh(sweep(X %*% W, 2, b, "+"))

mlp_log_likelihood <- function(W, b, v, c, X, y) {
  sum(plogis((2 * y - 1) * (hidden_units(W, b, X) %*% v + c), log.p = TRUE))
}

mlp_gradient <- function(W, b, v, c, X, y) {
  H <- hidden_units(W, b, X)
  residuals <- y - plogis(H %*% v + c)
  inner <- (residuals %*% t(v)) * (1 - H^2)
  list(dW = t(X) %*% inner, db = colSums(inner), dv = t(H) %*% residuals, dc = sum(residuals))
}
