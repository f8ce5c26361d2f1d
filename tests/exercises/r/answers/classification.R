class_probabilities <- function(X, y, X_new, covariance) {
  scores <- matrix(0, nrow(X_new), max(y))
  for (k in 1:max(y)) {
    rows <- X[y == k, , drop = FALSE]
    S <- covariance(rows)
    scores[, k] <- log(mean(y == k)) - (log(det(S)) + mahalanobis(X_new, colMeans(rows), S)) / 2
  }
  prop.table(exp(scores - apply(scores, 1, max)), 1)
}

linear_discriminant <- function(X, y, X_new) {
  pooled <- crossprod(X - apply(X, 2, ave, y)) / (nrow(X) - max(y))
  class_probabilities(X, y, X_new, function(rows) pooled)
}

quadratic_discriminant <- function(X, y, X_new) class_probabilities(X, y, X_new, cov)

nearest_neighbours <- function(X, y, X_new, k) {
  apply(X_new, 1, function(x) which.max(tabulate(y[order(colSums((t(X) - x)^2))[1:k]])))
}

cross_validation_error <- function(classify, X, y, folds) {
  wrong <- 0
  for (fold in 1:max(folds)) {
    held <- folds == fold
    labels <- classify(X[!held, , drop = FALSE], y[!held], X[held, , drop = FALSE])
    wrong <- wrong + sum(labels != y[held])
  }
  wrong / length(y)
}
