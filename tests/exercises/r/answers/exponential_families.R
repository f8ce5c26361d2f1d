bernoulli_exponential_family <- function(p, x) list(qlogis(p), x, -log1p(-p), 0 * x, p)

gaussian_exponential_family <- function(means, sds, x) {
  list(
    eta = cbind(means / sds^2, -1 / (2 * sds^2)),
    T = cbind(x, x^2),
    A = means^2 / (2 * sds^2) + log(sds),
    log_h = rep(-log(2 * pi) / 2, length(x)),
    grad_A = cbind(means, means^2 + sds^2)
  )
}
