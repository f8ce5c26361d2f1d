# The functions among a call's arguments, each of which calls back to the judge.

# A function that the judge evaluates. If it is `pure`, it is not asked again what it said last, or
# what it said of a whole number: leapfrog steps and searches of a mass function do both.
given_function <- function(handle, pure) {
  head_at <- function(row) {
    sprintf('{"type":"callback","handle":%d,"row":%d,"positional":', handle, row - 1L)
  }
  if (!pure) return(function(...) call_back(head_at(tape_row), list(...)))
  head <- head_at(0L)
  asked <- said <- NULL
  at_whole_numbers <- new.env()
  function(...) {
    arguments <- list(...)
    if (!identical(arguments, asked)) {
      key <- if (length(arguments) == 1L) small_whole_number(arguments[[1L]])
      known <- if (!is.null(key)) at_whole_numbers[[key]]
      said <<- if (is.null(known)) call_back(head, arguments) else known
      asked <<- arguments
      if (!is.null(key)) at_whole_numbers[[key]] <- said
    }
    said
  }
}

small_whole_number <- function(x) {
  single <- is.numeric(x) && length(x) == 1L && !is.array(x) && !is.na(x)
  if (single && x == floor(x) && abs(x) < 1e4) sprintf("%d", x)
}

call_back <- function(head, arguments) {
  for (i in seq_along(arguments)) arguments[[i]] <- plain(arguments[[i]])
  if (is.null(names(arguments))) {
    send(paste0(head, pack(arguments), ',"keywords":null}'))
  } else {
    named <- nzchar(names(arguments))
    positional <- pack(arguments[!named])
    send(paste0(head, positional, ',"keywords":', pack_fields(arguments[named]), "}"))
  }
  reply <- receive()
  if (!is.null(reply$error)) stop(reply$error, call. = FALSE)
  unpack(reply$value)
}
