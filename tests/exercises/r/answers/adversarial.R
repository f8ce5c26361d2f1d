hidden <- function(net, X) tanh(sweep(X %*% net[[1]], 2, net[[2]], "+"))
output <- function(net, X) sweep(hidden(net, X) %*% net[[3]], 2, net[[4]], "+")

backward <- function(net, X, d_output) {
  H <- hidden(net, X)
  d <- d_output %*% t(net[[3]]) * (1 - H^2)
  list(
    parameters = list(t(X) %*% d, colSums(d), t(H) %*% d_output, colSums(d_output)),
    input = d %*% t(net[[1]])
  )
}

gan_losses <- function(generator, discriminator, X, noise) {
  loss <- function(eta) -mean(plogis(eta, log.p = TRUE))
  fake <- output(discriminator, output(generator, noise))
  list(discriminator_loss = loss(output(discriminator, X)) + loss(-fake), generator_loss = loss(fake))
}

gan_discriminator_gradient <- function(discriminator, X, fakes) {
  real <- -plogis(-output(discriminator, X)) / nrow(X)
  fake <- plogis(output(discriminator, fakes)) / nrow(fakes)
  gradient <- backward(discriminator, rbind(X, fakes), rbind(real, fake))$parameters
  setNames(gradient, c("dW", "db", "dV", "dc"))
}

gan_generator_gradient <- function(generator, discriminator, noise) {
  fakes <- output(generator, noise)
  d_eta <- -plogis(-output(discriminator, fakes)) / nrow(noise)
  backward(generator, noise, backward(discriminator, fakes, d_eta)$input)$parameters
}
