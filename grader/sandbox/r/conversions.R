# Turns plain arguments into data frames and fitted models. Tensors concern only Python.

converted <- function(values, conversions) {
  for (name in intersect(names(values), names(conversions))) {
    if (conversions[[name]]$kind != "data frame") next
    expression <- conversions[[name]]$r
    values[[name]] <- tryCatch(built(values[[name]], expression), error = function(error) {
      text <- sprintf("`%s` could not be made: %s", name, conditionMessage(error))
      stop(errorCondition(text, package = error$package, class = c("unconvertible", class(error))))
    })
  }
  values
}

# The columns as a data frame, or the value of an expression in that `data`.
built <- function(columns, expression) {
  data <- data.frame(lapply(columns, unlist), check.names = FALSE)
  if (!nzchar(expression)) return(data)
  # A model's call holds the data itself, so that `update` can refit it from anywhere.
  call <- do.call(substitute, list(str2lang(expression), list(data = data)))
  # The student's own names must not mask R's. Afterwards a formula sees them, as it would at home.
  home <- new.env(parent = parent.env(globalenv()))
  value <- eval(call, home)
  parent.env(home) <- globalenv()
  value
}
