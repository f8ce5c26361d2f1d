autocorrelation <- function(chain, max_lag) {
  z <- chain - mean(chain)
  n <- length(z)
  sapply(0:max_lag, function(k) sum(z[1:(n - k)] * z[(1 + k):n])) / sum(z^2)
}

effective_sample_size <- function(chain) {
  n <- length(chain)
  pairs <- colSums(matrix(autocorrelation(chain, n - 1)[1:(2 * (n %/% 2))], 2))
  kept <- cummin(pairs[cumprod(pairs > 0) == 1])
  n / max(2 * sum(kept) - 1, 1 / log10(n))
}

split_r_hat <- function(chains) {
  n <- ncol(chains) %/% 2
  halves <- rbind(chains[, 1:n], chains[, ncol(chains) - n + 1:n])
  W <- mean(apply(halves, 1, var))
  sqrt(((n - 1) / n * W + var(rowMeans(halves))) / W)
}

batch_means_standard_error <- function(chain, batch_size) {
  a <- length(chain) %/% batch_size
  sd(colMeans(matrix(chain[1:(a * batch_size)], batch_size))) / sqrt(a)
}
