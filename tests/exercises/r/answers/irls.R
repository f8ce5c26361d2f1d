set.seed(1)
X <- matrix(rnorm(200), 100, 2)
true_theta <- c(-1.5, 1)
y <- rbinom(100, 1, plogis(X %*% true_theta))

irls <- function(X, y) {
  theta <- c(0, 0)
  repeat {
    p <- drop(plogis(X %*% theta)); w <- p * (1 - p)
    new <- drop(solve(t(X) %*% (w * X), t(X) %*% (w * X %*% theta + y - p)))
    if (max(abs(new - theta)) < 1e-6) return(new)
    theta <- new
  }
}
irls_estimate <- irls(X, y)

chances <- drop(plogis(X %*% true_theta))
irls_covariance <- solve(t(X) %*% diag(chances * (1 - chances)) %*% X)

irls_study <- matrix(NA, 500, 2)
for (i in 1:500) irls_study[i, ] <- irls(X, rbinom(100, 1, chances))
plot(irls_study)
