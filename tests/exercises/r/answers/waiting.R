sample_geometric <- function(p, size) ceiling(log(runif(size)) / log(1 - p))

sample_negative_binomial <- function(r, p, size) {
  colSums(matrix(sample_geometric(p, r * size), r))
}

sample_poisson <- function(rate, size) {
  lapply(1:size, function(i) {
    count <- 0
    time <- -log(runif(1)) / rate
    while (time <= 1) {
      count <- count + 1
      time <- time - log(runif(1)) / rate
    }
    count
  })
}
