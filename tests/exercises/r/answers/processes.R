poisson_process <- function(rate, horizon) {
  times <- c()
  time <- -log(runif(1)) / rate
  while (time <= horizon) {
    times <- c(times, time)
    time <- time - log(runif(1)) / rate
  }
  times
}

mg1_waiting_times <- function(arrival_rate, sample_service, n_customers) {
  service <- sample_service(n = n_customers)
  waits <- numeric(n_customers)
  for (i in seq_len(n_customers - 1)) {
    waits[i + 1] <- max(0, waits[i] + service[i] - rexp(1, arrival_rate))
  }
  waits
}

mg1_first_passage <- function(arrival_rate, sample_service, level) {
  time <- 0
  departures <- c()
  repeat {
    time <- time + rexp(1, arrival_rate)
    departures <- departures[departures > time]
    if (length(departures) == level) return(time)
    departures <- c(departures, max(time, departures) + sample_service(1))
  }
}
