descend <- function(gradient, x0, batches, move) {
  path <- rbind(x0)
  for (t in seq_len(dim(batches)[1])) {
    path <- rbind(path, path[t, ] - move(gradient(path[t, ], batches[t, , ]), t))
  }
  path
}

sgd <- function(gradient, x0, batches, step_size, decay) {
  descend(gradient, x0, batches, function(g, t) step_size / t^decay * g)
}

adagrad <- function(gradient, x0, batches, step_size, epsilon) {
  G <- 0
  descend(gradient, x0, batches, function(g, t) {
    G <<- G + g^2
    step_size * g / (sqrt(G) + epsilon)
  })
}

rmsprop <- function(gradient, x0, batches, step_size, beta, epsilon) {
  v <- 0
  descend(gradient, x0, batches, function(g, t) {
    v <<- beta * v + (1 - beta) * g^2
    step_size * g / (sqrt(v) + epsilon)
  })
}

adam <- function(gradient, x0, batches, step_size, beta1, beta2, epsilon) {
  m <- v <- 0
  descend(gradient, x0, batches, function(g, t) {
    m <<- beta1 * m + (1 - beta1) * g
    v <<- beta2 * v + (1 - beta2) * g^2
    step_size * m / (1 - beta1^t) / (sqrt(v / (1 - beta2^t)) + epsilon)
  })
}
