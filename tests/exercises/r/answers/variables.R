set.seed(1)
normals_by_rejection <- numeric(0)
while (length(normals_by_rejection) < 10000) {
  x <- rexp(1000) * sample(c(-1, 1), 1000, replace = TRUE)
  keep <- runif(1000) < dnorm(x) / (sqrt(2 * exp(1) / pi) * exp(-abs(x)) / 2)
  normals_by_rejection <- c(normals_by_rejection, x[keep])
}
hist(normals_by_rejection)

counts <- c(125, 18, 20, 34)
likelihood <- function(theta) dmultinom(counts, prob = c(2 + theta, 1 - theta, 1 - theta, theta))
linkage_mle <- optimize(function(theta) log(likelihood(theta)), c(0.01, 0.99), maximum = TRUE)$maximum
