beale <- deriv(~ (1.5 - x + x * y)^2 + (2.25 - x + x * y^2)^2 + (2.625 - x + x * y^3)^2, c("x", "y"), TRUE)
slope <- function(p) c(attr(beale(p[1], p[2]), "gradient"))
walk <- function(start, n_steps, move) {
  path <- matrix(start, n_steps + 1, 2, byrow = TRUE)
  for (t in 1:n_steps) path[t + 1, ] <- path[t, ] + move(path[t, ], t)
  path
}

beale_descent <- function(start, step_size, n_steps) walk(start, n_steps, function(p, t) -step_size * slope(p))

beale_momentum <- function(start, step_size, momentum, n_steps) {
  v <- 0
  walk(start, n_steps, function(p, t) v <<- momentum * v - step_size * slope(p))
}

beale_nesterov <- function(start, step_size, momentum, n_steps) {
  v <- 0
  walk(start, n_steps, function(p, t) v <<- momentum * v - step_size * slope(p + momentum * v))
}

beale_adagrad <- function(start, step_size, n_steps) {
  s <- 0
  walk(start, n_steps, function(p, t) { g <- slope(p); s <<- s + g^2; -step_size * g / sqrt(s + 1e-8) })
}

beale_rmsprop <- function(start, step_size, decay, n_steps) {
  s <- 0
  walk(start, n_steps, function(p, t) {
    g <- slope(p); s <<- decay * s + (1 - decay) * g^2
    -step_size * g / (sqrt(s) + 1e-8)
  })
}

beale_adam <- function(start, step_size, beta1, beta2, n_steps) {
  m <- s <- 0
  walk(start, n_steps, function(p, t) {
    g <- slope(p); m <<- beta1 * m + (1 - beta1) * g; s <<- beta2 * s + (1 - beta2) * g^2
    -step_size * m / (1 - beta1^t) / sqrt(s / (1 - beta2^t) + 1e-8)
  })
}
