sample_chinese_restaurant <- function(alpha, n_customers, size) {
  t(replicate(size, {
    tables <- 1
    while (length(tables) < n_customers) {
      weights <- c(tabulate(tables), alpha)
      tables <- c(tables, sample(length(weights), 1, prob = weights))
    }
    tables
  }))
}

sample_stick_breaking <- function(alpha, n_weights, size) {
  t(replicate(size, {
    v <- rbeta(n_weights, 1, alpha)
    v * cumprod(c(1, 1 - v[-n_weights]))
  }))
}
