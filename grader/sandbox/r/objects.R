# An object of any of R's kinds, as a list of its methods.
new_object <- function(class, arguments, methods) {
  # Only a class that has no constructor of its own needs the arguments' names.
  has_own <- inherits(class, "refObjectGenerator") && "initialize" %in% class$methods()
  if (!isS4(class) || has_own) arguments <- unname(arguments)
  object <- do.call(if (is.function(class)) class else class$new, arguments)
  sapply(methods, simplify = FALSE, function(name) {
    function(...) {
      own <- tryCatch(eval(call("$", quote(object), name)), error = function(error) NULL)
      if (is.function(own)) return(own(...))
      if (!exists(name, globalenv(), mode = "function")) {
        stop(sprintf("the object has no method `%s`", name), call. = FALSE)
      }
      result <- do.call(name, list(object, ...), envir = globalenv())
      # Such a method cannot change its object, and returns a new one.
      is_alike <- is.object(object) || (is.list(result) && all(names(object) %in% names(result)))
      if (is_alike && identical(base::class(result), base::class(object))) object <<- result
      result
    }
  })
}

# What Python would loop over: the rows of a matrix.
items_of <- function(x) if (length(dim(x)) > 1L) lapply(asplit(x, 1L), drop_one) else x
drop_one <- function(x) if (length(dim(x)) == 1L) c(x) else x
