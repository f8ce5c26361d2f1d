noisy_gradient <- function(grad_log_prior, grad_log_likelihood, data, x, batch_size) {
  batch <- data[sample(nrow(data), batch_size), , drop = FALSE]
  grad_log_prior(x) + nrow(data) / batch_size * grad_log_likelihood(x, batch)
}

sgld_step <- function(grad_log_prior, grad_log_likelihood, data, x, step_size, batch_size) {
  g <- noisy_gradient(grad_log_prior, grad_log_likelihood, data, x, batch_size)
  x + step_size / 2 * g + sqrt(step_size) * rnorm(length(x))
}

sghmc_step <- function(
  grad_log_prior, grad_log_likelihood, data, x, v, step_size, friction, batch_size
) {
  x <- x + v
  g <- noisy_gradient(grad_log_prior, grad_log_likelihood, data, x, batch_size)
  v <- (1 - friction) * v + step_size * g + sqrt(2 * friction * step_size) * rnorm(length(x))
  list(x = x, v = v)
}
