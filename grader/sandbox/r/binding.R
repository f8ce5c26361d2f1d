# What a binding may use besides the student's own code, and how a result comes apart.

binding_helpers <- function() {
  # A reference class looks for the package `methods` from wherever it is called.
  environment(new_object) <- parent.env(globalenv())
  helpers <- c("draws_of", "with_globals", "new_object", "items_of")
  list2env(mget(helpers, inherits = TRUE), parent = globalenv())
}

# `size` numbers, from as many evaluations of `call` as that takes. Vectors side by side take turns.
draws_of <- function(size, call) {
  call <- substitute(call)
  caller <- parent.frame()
  batches <- list()
  count <- 0
  while (count < size) {
    batch <- plain(eval(call, caller))
    if (is.matrix(batch) && nrow(batch) >= ncol(batch)) batch <- t(batch)
    batches[[length(batches) + 1L]] <- batch
    count <- count + length(batch)
  }
  unlist(batches, use.names = FALSE)[seq_len(size)]
}

# The value of a call, while some globals hold other values.
with_globals <- function(.call, ...) {
  values <- list(...)
  before <- mget(intersect(names(values), ls(globalenv(), all.names = TRUE)), globalenv())
  list2env(values, globalenv())
  on.exit({
    rm(list = names(values), envir = globalenv())
    list2env(before, globalenv())
  })
  .call
}

# An error with no line of the student's is put down to the instructor's binding. R hides three kinds
# of slip from that rule: it evaluates an argument only where the student's code uses it, misses an
# argument only there too, and gives NULL for a part that does not exist.

# While this is on the stack, `locate` looks no further out.
in_binding <- function(argument) argument

with_marked_arguments <- function(code) {
  name <- callee(code)
  if (!is.call(code) || name %in% c("quote", "~")) return(code)
  is_lazy <- !nzchar(name) || !is.primitive(get0(name, globalenv(), mode = "function"))
  places <- if (name %in% c("<-", "=", "<<-")) 3L else seq_along(code)
  for (i in places) {
    if (!is.call(code[[i]]) && !is.name(code[[i]])) next
    if (is.name(code[[i]]) && as.character(code[[i]]) %in% c("", "...")) next
    code[[i]] <- with_marked_arguments(code[[i]])
    if (is_lazy && i > 1L) code[[i]] <- as.call(list(in_binding, code[[i]]))
  }
  code
}

# Whether an error is for want of an argument that the binding does not give a student's function.
lacks_an_argument <- function(code, error) {
  if (!is.call(code)) return(FALSE)
  defined <- if (is.name(code[[1L]])) globalenv()[[callee(code)]]
  if (typeof(defined) == "closure") {
    given <- tryCatch(names(match.call(defined, code)), error = function(error) NULL)
    complaints <- sprintf('argument "%s" is missing', setdiff(names(formals(defined)), given))
    if (any(vapply(complaints, grepl, NA, error, fixed = TRUE))) return(TRUE)
  }
  any(vapply(Filter(is.call, as.list(code)), lacks_an_argument, NA, error))
}

# The helpers, and ways to take a part by a name that must exist. Only the binding sees them.
with_strict_parts <- function(helpers) {
  require_parts <- function(whole, names) {
    absent <- setdiff(names, names(whole))
    if (!length(absent)) return()
    present <- if (length(names(whole))) paste(", only", toString(names(whole))) else ""
    stop(sprintf("there is no part named %s%s", absent[1L], present), call. = FALSE)
  }
  by_index <- function(take) {
    function(whole, ...) {
      is_by_name <- ...length() == 1L && !missing(..1) && is.character(..1)
      if (is_by_name && !is.matrix(..1)) require_parts(whole, ..1)
      take(whole, ...)
    }
  }
  by_dollar <- function(whole, name) {
    name <- as.character(substitute(name))
    part <- eval(call("$", quote(whole), name))
    if (is.null(part)) require_parts(whole, name)
    part
  }
  list2env(list(`$` = by_dollar, `[[` = by_index(`[[`), `[` = by_index(`[`)), parent = helpers)
}

# The result under "whole", and a list's parts under "#position" or "$name".
parts_of <- function(result) {
  parts <- list()
  if (is.list(result) && !is.matrix(result)) {
    names <- names(result)
    is_named <- !is.null(names) && !anyNA(names) && !anyDuplicated(names) &&
      all(nchar(names) %in% 1:59)
    if (is_named || length(result) <= 6L) {
      parts <- lapply(utils::head(unclass(result), 12L), plain)
      labels <- if (is_named) paste0("$", names(parts)) else paste0("#", seq_along(parts) - 1L)
      names(parts) <- labels[seq_along(parts)]
    }
  }
  c(list(whole = plain(result)), parts)
}

# The JSON of a function's one signature, in a list that is empty for anything else.
signatures_json <- function(defined) {
  if (!is.function(defined)) return("[]")
  defaults <- utils::head(as.list(formals(args(defined))), 100L)
  rest <- if ("..." %in% names(defaults)) '"names"' else "null"
  after_dots <- cumsum(names(defaults) == "...") > 0L
  is_optional <- !vapply(defaults, function(default) identical(default, quote(expr = )), NA)
  parameters <- sprintf(
    '{"name":%s,"is_optional":%s,"by_name_only":%s}',
    json_texts(names(defaults)), tolower(is_optional), tolower(after_dots)
  )[names(defaults) != "..."]
  sprintf('[{"parameters":[%s],"rest":%s}]', paste(parameters, collapse = ","), rest)
}
