# Runs a script afresh for each call, with the call's arguments as the document's inputs.

script <- NULL

# The statements to load now. Those of a script are kept for its calls.
loaded_part <- function(program) {
  if (is.null(program$script_start)) return(program$snippets)
  is_later <- seq_along(program$snippets) > program$script_start
  script <<- list(statements = program$snippets[is_later], is_tolerant = program$is_tolerant)
  program$snippets[!is_later]
}

run_script <- function(arguments) {
  if (is.null(script$at_start)) script$at_start <<- as.list(globalenv())
  rm(list = ls(globalenv()), envir = globalenv())
  list2env(script$at_start, globalenv())
  assign(".given", function(name) get(name, arguments, inherits = FALSE), globalenv())
  for (statement in script$statements) {
    script$running <<- statement
    if (!script$is_tolerant) {
      evaluate_statement(statement)
    } else if (!is.null(failure <- attempt(evaluate_statement(statement)))) {
      if (failure$kind == "slow") stop("reached CPU time limit", call. = FALSE)
      report_skip(failure$text, c(failure$location, location_in(statement, 1L))[1L])
    }
  }
}

# Puts an edited statement in the place of the script's own, and says whether it has one there.
amend_script <- function(edited) {
  place <- c("file", "cell", "line")
  found <- Position(function(each) identical(each[place], edited[place]), script$statements)
  if (!is.na(found)) script$statements[[found]] <<- edited
  !is.na(found)
}
