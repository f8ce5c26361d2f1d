# Puts an error into words, and traces it back to the student's own cell and line.

# NULL if `code` ran, or else the kind, text and location of its failure.
attempt <- function(code) {
  location <- reached <- NULL
  tryCatch(
    {
      withCallingHandlers(code, error = function(error) {
        setTimeLimit() # A screening's limit must not strike again while its error is handled.
        location <<- locate()
        if (kind_of(error) == "slow") reached <<- progress()
      })
      NULL
    },
    error = function(error) {
      report_absent(error)
      list(kind = kind_of(error), text = describe(error), location = location, reached = reached)
    },
    refused = function(condition) refusal
  )
}

kind_of <- function(error) {
  message <- conditionMessage(error)[1L]
  says <- function(pattern) grepl(pattern, message, ignore.case = TRUE, useBytes = TRUE)
  if (inherits(error, "unconvertible")) return("unconvertible")
  if (says("^reached CPU time limit")) return("slow")
  if (says("^cannot allocate|memory exhausted|could not allocate")) return("memory")
  if (says("could not find function|object '.*'.* not found")) return("undefined")
  if (says("^not (yet )?implemented|is not implemented yet$")) "unanswered" else "error"
}

describe <- function(error) {
  message <- iconv(paste(conditionMessage(error), collapse = " "), "UTF-8", "UTF-8", sub = "?")
  call <- conditionCall(error)
  culprit <- if (is.call(call) && is.name(call[[1L]])) as.character(call[[1L]])
  # These are the worker's own, and say nothing of where the student should look.
  culprit <- setdiff(culprit, c("eval", "parse", "str2lang", "original", "withCallingHandlers"))
  where <- if (length(culprit)) sprintf(" in `%s`", substr(culprit, 1L, 60L))
  paste0("an error", where, ": ", substr(message, 1L, 300L))
}

# The innermost line of the student's own code that is running, as JSON.
locate <- function() {
  for (call in rev(sys.calls())) {
    if (identical(call[[1L]], in_binding)) return(NULL)
    reference <- attr(call, "srcref")
    statement <- attr(reference, "srcfile")$statement
    if (!is.null(statement)) return(location_in(statement, reference[[7L]]))
  }
  NULL
}

location_in <- function(statement, line) {
  code <- c(strsplit(statement$source, "\n", fixed = TRUE)[[1L]], "")[line]
  statement$line <- statement$line + line - 1L
  location_json(c(statement, code = substr(trimws(code), 1L, 200L)))
}

location_json <- function(place) {
  cell <- if (is.null(place$cell)) "null" else sprintf("%d", place$cell)
  sprintf(
    '{"file":%s,"cell":%s,"line":%d,"code":%s}',
    json_string(place$file), cell, place$line, json_string(place$code)
  )
}

# The counter of the outermost `for` loop that has begun, as in "i = 3,412", or nothing.
progress <- function() {
  code <- if (!is.null(script$running)) list(parse(text = script$running$source))
  frames <- if (!is.null(script$running)) list(globalenv())
  for (number in seq_len(sys.nframe())) {
    running <- sys.function(number)
    if (!is.null(attr(attr(running, "srcref"), "srcfile")$statement)) {
      code <- c(code, list(body(running)))
      frames <- c(frames, sys.frame(number))
    }
  }
  for (i in seq_along(code)) {
    for (name in rev(loop_counters(code[[i]]))) {
      value <- get0(name, frames[[i]], inherits = FALSE)
      if (is.numeric(value) && length(value) == 1L) {
        return(paste(substr(name, 1L, 60L), "=", format(value, big.mark = ",", scientific = FALSE)))
      }
    }
  }
  ""
}

# Those of the loops that lie in no other loop or function, in order.
loop_counters <- function(code) {
  if (identical(callee(code), "for")) return(as.character(code[[2L]]))
  if (!(is.call(code) || is.expression(code)) || identical(callee(code), "function")) return(NULL)
  unlist(lapply(Filter(is.call, as.list(code)), loop_counters))
}
