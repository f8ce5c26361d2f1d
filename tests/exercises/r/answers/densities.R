transformed_density <- function(density, inverse, inverse_derivative, y) {
  density(inverse(y)) * abs(inverse_derivative(y))
}

normalising_constant <- function(core, low, high) 1 / integrate(core, low, high)$value
