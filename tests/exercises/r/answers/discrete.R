sample_discrete <- function(values, probs, size) {
  values[findInterval(runif(size), cumsum(probs)) + 1]
}

sample_countable <- function(pmf, size) {
  replicate(size, {
    u <- runif(1)
    k <- 0
    total <- pmf(0)
    while (total <= u) {
      k <- k + 1
      total <- total + pmf(k)
    }
    k
  })
}

sample_dice_sum <- function(size) sample(6, size, replace = TRUE) + sample(1:6, size, TRUE)

sample_bernoulli <- function(p, size) runif(size) < p

sample_binomial <- function(n, p, size) rowSums(matrix(runif(n * size) < p, size))
