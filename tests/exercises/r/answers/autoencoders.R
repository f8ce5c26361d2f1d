hidden <- function(net, X) tanh(sweep(X %*% net[[1]], 2, net[[2]], "+"))
output <- function(net, X) sweep(hidden(net, X) %*% net[[3]], 2, net[[4]], "+")

backward <- function(net, X, d_output) {
  H <- hidden(net, X)
  d <- d_output %*% t(net[[3]]) * (1 - H^2)
  list(
    parameters = list(t(X) %*% d, colSums(d), t(H) %*% d_output, colSums(d_output)),
    input = d %*% t(net[[1]])
  )
}

encode <- function(encoder, X, noise) {
  k <- ncol(noise)
  q <- output(encoder, X)
  m <- q[, 1:k, drop = FALSE]
  s <- exp(q[, k + 1:k, drop = FALSE])
  list(m = m, s = s, z = m + s * noise)
}

vae_elbo <- function(encoder, decoder, sd, X, noise) {
  q <- encode(encoder, X, noise)
  sum(dnorm(X, output(decoder, q$z), sd, log = TRUE)) - sum((q$m^2 + q$s^2 - 1) / 2 - log(q$s))
}

vae_gradient <- function(encoder, decoder, sd, X, noise) {
  q <- encode(encoder, X, noise)
  down <- backward(decoder, q$z, (X - output(decoder, q$z)) / sd^2)
  up <- backward(encoder, X, cbind(down$input - q$m, down$input * q$s * noise - q$s^2 + 1))
  c(up$parameters, down$parameters)
}
