ising_marginals <- function(image, coupling, sd, n_sweeps) {
  rows <- 1:nrow(image) + 1
  columns <- 1:ncol(image) + 1
  x <- matrix(NA, nrow(image) + 2, ncol(image) + 2)
  x[rows, columns] <- 0
  evidence <- dnorm(image, 1, sd, log = TRUE) - dnorm(image, 0, sd, log = TRUE)
  total <- 0
  for (sweep in 1:n_sweeps) {
    for (i in rows) for (j in columns) {
      votes <- sum(2 * c(x[i - 1, j], x[i + 1, j], x[i, j - 1], x[i, j + 1]) - 1, na.rm = TRUE)
      x[i, j] <- runif(1) < plogis(coupling * votes + evidence[i - 1, j - 1])
    }
    if (sweep > 100) total <- total + x[rows, columns]
  }
  total / (n_sweeps - 100)
}

disease_chain <- function(cases, expected, neighbours, prior, n_iter) {
  n <- length(cases)
  R <- diag(rowSums(neighbours)) - neighbours
  u <- eta <- rep(0, n)
  precisions <- matrix(0, n_iter, 2)
  log_risks <- matrix(0, n_iter, n)
  for (i in 1:n_iter) {
    kappa <- rgamma(2, prior[1] + c(n - 1, n) / 2, prior[2] + c(u %*% R %*% u, sum((eta - u)^2)) / 2)
    U <- chol(kappa[1] * R + diag(kappa[2], n))
    u <- backsolve(U, forwardsolve(t(U), kappa[2] * eta) + rnorm(n))
    log_target <- function(eta) cases * eta - expected * exp(eta) - kappa[2] * (eta - u)^2 / 2
    new <- rnorm(n, eta, 0.3)
    eta <- ifelse(log(runif(n)) < log_target(new) - log_target(eta), new, eta)
    precisions[i, ] <- kappa
    log_risks[i, ] <- eta
  }
  list(precisions = precisions, log_risks = log_risks)
}
