leapfrog <- function(grad_log_target, x, p, step_size, n_steps) {
  for (i in 1:n_steps) {
    p <- p + step_size / 2 * grad_log_target(x)
    x <- x + step_size * p
    p <- p + step_size / 2 * grad_log_target(x)
  }
  list(x = x, p = p)
}

hmc_step <- function(log_target, grad_log_target, x, step_size, n_steps) {
  energy <- function(x, p) sum(p^2) / 2 - log_target(x)
  p <- rnorm(length(x))
  end <- leapfrog(grad_log_target, x, p, step_size, n_steps)
  if (isTRUE(log(runif(1)) < energy(x, p) - energy(end$x, end$p))) end$x else x
}
