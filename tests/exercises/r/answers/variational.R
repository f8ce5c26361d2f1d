softmax_rows <- function(scores) prop.table(exp(scores - apply(scores, 1, max)), 1)

mixture_cavi_step <- function(means, sds, y, prior_sd) {
  phi <- softmax_rows(sweep(outer(y, means), 2, (means^2 + sds^2) / 2))
  variances <- 1 / (1 / prior_sd^2 + colSums(phi))
  list(phi = phi, means = variances * colSums(phi * y), sds = sqrt(variances))
}

fit_mixture_cavi <- function(means, sds, y, prior_sd, n_steps) {
  q <- list(means = means, sds = sds)
  trace <- numeric(n_steps)
  for (i in seq_len(n_steps)) {
    q <- mixture_cavi_step(q$means, q$sds, y, prior_sd)
    trace[i] <- with(q, {
      fit <- sweep(outer(y, means, dnorm, log = TRUE), 2, sds^2 / 2 + log(length(means)))
      divergence <- log(prior_sd / sds) + (sds^2 + means^2) / (2 * prior_sd^2) - 1 / 2
      sum(phi * fit) - sum((phi * log(phi))[phi > 0]) - sum(divergence)
    })
  }
  list(means = q$means, sds = q$sds, trace = trace)
}

mean_field <- function(alpha, lam, counts, n_steps) {
  log_beta <- digamma(lam) - digamma(rowSums(lam))
  gamma <- matrix(1, nrow(counts), length(alpha))
  totals <- 0 * lam
  for (d in 1:nrow(counts)) {
    for (i in seq_len(n_steps)) {
      shares <- counts[d, ] * softmax_rows(t(log_beta + digamma(gamma[d, ])))
      gamma[d, ] <- alpha + colSums(shares)
    }
    totals <- totals + t(shares)
  }
  list(gamma = gamma, totals = totals)
}

lda_mean_field <- function(alpha, lam, counts, n_steps) {
  mean_field(alpha, lam, counts, n_steps)$gamma
}

lda_svi_step <- function(alpha, eta, lam, counts, n_documents, step_size, n_steps) {
  best <- eta + n_documents / nrow(counts) * mean_field(alpha, lam, counts, n_steps)$totals
  lam + step_size * (best - lam)
}
