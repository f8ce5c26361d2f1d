# What a binding may use besides the student's own code, and how a result comes apart.

binding_helpers <- function() {
  list2env(list(draws_of = draws_of, with_globals = with_globals), parent = globalenv())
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
