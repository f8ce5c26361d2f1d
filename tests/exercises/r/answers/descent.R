gradient_descent <- function(gradient, x0, step_size, n_steps) {
  projected_gradient(gradient, identity, x0, step_size, n_steps)
}

nesterov <- function(gradient, x0, step_size, momentum, n_steps) {
  path <- matrix(x0, n_steps + 1, length(x0), byrow = TRUE)
  v <- 0
  for (i in seq_len(n_steps)) {
    v <- momentum * v - step_size * gradient(path[i, ] + momentum * v)
    path[i + 1, ] <- path[i, ] + v
  }
  path
}

projected_gradient <- function(gradient, project, x0, step_size, n_steps) {
  step <- function(x, i) project(x - step_size * gradient(x))
  Reduce(step, seq_len(n_steps), x0, accumulate = TRUE)
}
