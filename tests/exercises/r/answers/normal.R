sample_normal <- function(mean, sd, size) {
  pairs <- ceiling(size / 2)
  radius <- sqrt(-2 * log(runif(pairs)))
  angle <- 2 * pi * runif(pairs)
  mean + sd * c(radius * cos(angle), radius * sin(angle))[1:size]
}

sample_chi_square <- function(df, size) colSums(matrix(rnorm(df * size)^2, df))

sample_gamma_half_integer <- function(n, rate, size) sample_chi_square(n, size) / (2 * rate)
