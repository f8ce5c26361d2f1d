newton <- function(f, gradient, hessian, x0, n_steps, alpha, beta) {
  x <- x0
  path <- rbind(x)
  for (i in seq_len(n_steps)) {
    direction <- -solve(hessian(x)) %*% gradient(x)
    s <- 1
    while (!isTRUE(f(x + s * direction) <= f(x) + alpha * s * sum(gradient(x) * direction))) {
      s <- s * beta
    }
    x <- x + s * direction
    path <- rbind(path, t(x))
  }
  path
}
