simulate_alignment <- function(parents, branch_lengths, size) {
  bases <- matrix(0, size, length(parents))
  for (node in rev(seq_along(parents))) {
    bases[, node] <- sample(4, size, replace = TRUE)
    if (parents[node] > 0) {
      kept <- runif(size) < exp(-4 * branch_lengths[node] / 3)
      bases[kept, node] <- bases[kept, parents[node]]
    }
  }
  bases[, setdiff(seq_along(parents), parents)]
}

phylo_log_likelihood <- function(parents, branch_lengths, tips) {
  partial <- rep(list(matrix(1, 4, ncol(tips))), length(parents))
  for (tip in seq_len(nrow(tips))) {
    partial[[tip]] <- outer(1:4, tips[tip, ], function(base, seen) seen == 0 | seen == base) + 0
  }
  total <- 0
  for (node in which(parents > 0)) {
    stay <- exp(-4 * branch_lengths[node] / 3)
    above <- partial[[parents[node]]] * ((diag(4) * stay + (1 - stay) / 4) %*% partial[[node]])
    total <- total + sum(log(colSums(above)))
    partial[[parents[node]]] <- sweep(above, 2, colSums(above), "/")
  }
  total + sum(log(colMeans(partial[[length(parents)]])))
}
