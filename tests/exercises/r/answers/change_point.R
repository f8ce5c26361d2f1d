counts <- function(dates, t) c(sum(dates < t), sum(dates >= t))

change_point_step <- function(dates, horizon, beta_prior, step_size, x) {
  log_density <- function(t) sum(counts(dates, t) * log(x[3:4]) - c(t, horizon - t) * x[3:4])
  t <- x[1] + step_size * rnorm(1)
  if (t <= 0 || t >= horizon || log(runif(1)) > log_density(t) - log_density(x[1])) t <- x[1]
  rates <- rgamma(2, 2 + counts(dates, t), x[2] + c(t, horizon - t))
  c(t, rgamma(1, beta_prior[1] + 4, beta_prior[2] + sum(rates)), rates)
}

change_point_block_step <- function(dates, horizon, beta_prior, step_size, x) {
  log_marginal <- function(t) {
    shapes <- 2 + counts(dates, t)
    sum(lgamma(shapes) - shapes * log(x[2] + c(t, horizon - t)))
  }
  t <- x[1] + step_size * rnorm(1)
  if (t > 0 && t < horizon && log(runif(1)) < log_marginal(t) - log_marginal(x[1])) {
    x[-2] <- c(t, rgamma(2, 2 + counts(dates, t), x[2] + c(t, horizon - t)))
  }
  x[2] <- rgamma(1, beta_prior[1] + 4, beta_prior[2] + sum(x[3:4]))
  x
}
