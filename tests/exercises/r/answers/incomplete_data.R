exposure <- c(1.2, 2.5, 1.8, 2.9, 1.1, 2.2, 1.6, 2.7, 1.4, 2)
background <- c(3, 1.5, 5.2, 2.4, 4.1, 1.9, 5.8, 3.3, 2.2, 4.6)
counts <- c(8, 15, 12, 19, 11, 10, 16, 14, 9, 17)

source_rate <- 1
for (i in 1:200) {
  source_rate <- sum(counts * exposure * source_rate / (exposure * source_rate + background)) / sum(exposure)
}
source_information <- sum(counts * exposure^2 / (exposure * source_rate + background)^2)

folded_normal_em <- function(y, start, n_steps) {
  path <- matrix(start, n_steps + 1, 2, byrow = TRUE)
  for (t in 1:n_steps) {
    up <- dnorm(y, path[t, 1], sqrt(path[t, 2])); down <- dnorm(-y, path[t, 1], sqrt(path[t, 2]))
    w <- up / (up + down); mu <- mean((2 * w - 1) * y)
    path[t + 1, ] <- c(mu, mean(w * (y - mu)^2 + (1 - w) * (y + mu)^2))
  }
  path
}

folded_normal_descent <- function(y, start, step_size, n_steps) {
  loss <- deriv(~ log(v) / 2 - log(exp(-(y - m)^2 / (2 * v)) + exp(-(y + m)^2 / (2 * v))), c("m", "v"), c("m", "v", "y"))
  path <- matrix(start, n_steps + 1, 2, byrow = TRUE)
  for (t in 1:n_steps) {
    path[t + 1, ] <- path[t, ] - step_size * colMeans(attr(loss(path[t, 1], path[t, 2], y), "gradient"))
  }
  path
}
