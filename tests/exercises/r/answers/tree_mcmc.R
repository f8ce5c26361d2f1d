branch_length_step <- function(
  log_likelihood, parents, branch_lengths, tips, prior_rate, step_size
) {
  log_posterior <- function(b) log_likelihood(parents, b, tips) - prior_rate * sum(b)
  i <- sample(length(parents) - 1, 1)
  m <- exp(step_size * (runif(1) - 0.5))
  proposal <- replace(branch_lengths, i, m * branch_lengths[i])
  ratio <- m * exp(log_posterior(proposal) - log_posterior(branch_lengths))
  if (runif(1) < ratio) proposal else branch_lengths
}

interchanges <- function(parents) {
  grandparents <- c(-1, parents)[parents + 1]
  is_aunt <- outer(grandparents, parents, "==") & outer(parents, seq_along(parents), "!=")
  which(is_aunt, arr.ind = TRUE)
}

topology_step <- function(log_likelihood, parents, branch_lengths, tips) {
  pairs <- interchanges(parents)
  pair <- pairs[sample(nrow(pairs), 1), ]
  proposal <- replace(parents, pair, parents[rev(pair)])
  gain <- log_likelihood(proposal, branch_lengths, tips) - log_likelihood(parents, branch_lengths, tips)
  if (runif(1) < exp(gain) * nrow(pairs) / nrow(interchanges(proposal))) proposal else parents
}
