rejection_sample <- function(core, sample_proposal, proposal_density, bound, size) {
  kept <- numeric(size)
  for (i in 1:size) {
    repeat {
      x <- sample_proposal(1)
      if (runif(1) < core(x) / (bound * proposal_density(x))) break
    }
    kept[i] <- x
  }
  kept
}
