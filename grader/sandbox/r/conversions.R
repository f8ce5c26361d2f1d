# Turns plain arguments into data frames, fitted models, factors and named vectors. Tensors concern
# only Python.

converted <- function(values, conversions) {
  for (name in intersect(names(values), names(conversions))) {
    conversion <- conversions[[name]]
    if (identical(conversion$kind, "data frame")) {
      values[[name]] <- tryCatch(built(values[[name]], conversion$r), error = function(error) {
        text <- sprintf("`%s` could not be made: %s", name, conditionMessage(error))
        classes <- c("unconvertible", class(error))
        stop(errorCondition(text, package = error$package, class = classes))
      })
    }
    for (source in conversion$forms) {
      form <- eval(str2lang(source), baseenv())
      if (fits_form(values[[name]], form)) {
        values[[name]] <- in_form(values[[name]], form)
        break
      }
    }
  }
  values
}

# A form holds a vector's `length` and `attributes`, or the forms of a list's `parts`.
fits_form <- function(value, form) {
  if (is.null(form)) return(TRUE)
  if (!is.null(form$parts)) {
    if (!is.list(value) || length(value) != length(form$parts)) return(FALSE)
    return(all(mapply(fits_form, value, form$parts)))
  }
  levels <- form$attributes$levels
  length(value) == form$length && (is.null(levels) || all(unlist(value) %in% c(levels, "NA")))
}

in_form <- function(value, form) {
  if (is.null(form)) return(value)
  if (!is.null(form$parts)) {
    value[] <- Map(in_form, value, form$parts)
    return(value)
  }
  value <- unlist(value)
  if (!is.null(form$attributes$levels)) value <- match(value, form$attributes$levels)
  attributes(value) <- form$attributes
  value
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
