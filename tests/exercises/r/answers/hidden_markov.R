passes <- function(initial, transition, emission, observations) {
  T <- length(observations)
  shown <- t(emission[, observations, drop = FALSE])
  alpha <- beta <- matrix(1, T, length(initial))
  scale <- numeric(T)
  for (t in 1:T) {
    a <- (if (t == 1) initial else alpha[t - 1, ] %*% transition) * shown[t, ]
    scale[t] <- sum(a)
    alpha[t, ] <- a / scale[t]
  }
  for (t in rev(seq_len(T - 1))) {
    beta[t, ] <- transition %*% (shown[t + 1, ] * beta[t + 1, ]) / scale[t + 1]
  }
  list(alpha = alpha, beta = beta, scale = scale, shown = shown)
}

forward_backward <- function(initial, transition, emission, observations) {
  p <- passes(initial, transition, emission, observations)
  list(posterior = p$alpha * p$beta, log_likelihood = sum(log(p$scale)))
}

baum_welch_step <- function(initial, transition, emission, observations) {
  p <- passes(initial, transition, emission, observations)
  posterior <- p$alpha * p$beta
  ahead <- (p$shown * p$beta / p$scale)[-1, , drop = FALSE]
  moves <- transition * crossprod(head(p$alpha, -1), ahead)
  shows <- crossprod(posterior, outer(observations, seq_len(ncol(emission)), "=="))
  list(posterior[1, ], prop.table(moves, 1), prop.table(shows, 1))
}
