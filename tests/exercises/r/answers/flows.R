planar_flow <- function(u, w, b, Z) {
  h <- drop(tanh(Z %*% w + b))
  list(X = Z + outer(h, u), log_dets = log(abs(1 + sum(w * u) * (1 - h^2))))
}

planar_flow_inverse <- function(u, w, b, X) {
  a <- sapply(X %*% w + b, function(y) {
    uniroot(\(a) a + sum(w * u) * tanh(a) - y, y + c(-6, 6), tol = 1e-12)$root
  })
  X - outer(tanh(a), u)
}

planar_flow_log_density <- function(U, W, b, X) {
  total <- 0
  for (j in rev(seq_along(b))) {
    X <- planar_flow_inverse(U[j, ], W[j, ], b[j], X)
    total <- total - planar_flow(U[j, ], W[j, ], b[j], X)$log_dets
  }
  total + rowSums(dnorm(X, log = TRUE))
}

conditioner <- function(net, Z) {
  kept <- seq_len(nrow(net[[1]]))
  H <- tanh(sweep(Z[, kept, drop = FALSE] %*% net[[1]], 2, net[[2]], "+"))
  both <- sweep(H %*% net[[3]], 2, net[[4]], "+")
  half <- seq_len(ncol(both) / 2)
  list(moved = -kept, s = both[, half, drop = FALSE], t = both[, -half, drop = FALSE])
}

coupling_flow <- function(network, Z) {
  layer <- conditioner(network, Z)
  Z[, layer$moved] <- Z[, layer$moved] * exp(layer$s) + layer$t
  list(X = Z, log_dets = rowSums(layer$s))
}

coupling_flow_inverse <- function(network, X) {
  layer <- conditioner(network, X)
  X[, layer$moved] <- (X[, layer$moved] - layer$t) / exp(layer$s)
  list(Z = X, log_dets = -rowSums(layer$s))
}

coupling_flow_log_density <- function(networks, X) {
  total <- 0
  for (network in rev(networks)) {
    undone <- coupling_flow_inverse(network, X[, ncol(X):1, drop = FALSE])
    X <- undone$Z
    total <- total + undone$log_dets
  }
  total + rowSums(dnorm(X, log = TRUE))
}
