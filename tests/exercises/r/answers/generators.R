# Numbers are kept as two base-2^30 digits, and multiplied by doubling and adding.
lcg <- function(a, c, m, seed, size) {
  base <- 2^30
  digits <- function(x) base::c(x %/% base, x %% base)
  carry <- function(x) base::c(x[1] + x[2] %/% base, x[2] %% base)
  add <- function(x, y) {
    less <- carry(x + y - digits(m))
    if (less[1] < 0) carry(x + y) else less
  }
  x <- digits(seed)
  out <- numeric(size)
  for (i in 1:size) {
    total <- digits(c %% m)
    left <- a
    while (left > 0) {
      if (left %% 2 == 1) total <- add(total, x)
      x <- add(x, x)
      left <- left %/% 2
    }
    x <- total
    out[i] <- (x[1] * base + x[2]) / m
  }
  out
}
