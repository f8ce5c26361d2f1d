score_function_gradient <- function(log_joint, mean, log_sd, noise) {
  sd <- exp(log_sd)
  f <- apply(mean + sd * t(noise), 2, \(z) log_joint(z) - sum(dnorm(z, mean, sd, log = TRUE)))
  list(d_mean = colMeans(f * noise) / sd, d_log_sd = colMeans(f * (noise^2 - 1)))
}

reparameterised_gradient <- function(grad_log_joint, mean, log_sd, noise) {
  offsets <- exp(log_sd) * t(noise)
  g <- matrix(apply(mean + offsets, 2, grad_log_joint), length(mean))
  list(d_mean = rowMeans(g), d_log_sd = rowMeans(g * offsets) + 1)
}
