# Puts edited statements in the place of a student's own, and counts the work of their loops.

amend <- function(request) {
  work <<- reported_work <<- 0
  most_work <<- request$most_work
  refusal <<- NULL
  assign(".tick", tick, globalenv()) # `judge/lines/work.py` writes the calls of it.
  failure <- attempt(for (statement in request$statements) {
    if (!amend_script(statement)) evaluate_statement(statement)
  })
  if (!is.null(request$seed)) set.seed(request$seed)
  if (is.null(failure)) return(send('{"type":"returned","value":null,"output":""}'))
  send('{"type":"raised","kind":"error","text":"","location":null,"output":""}')
}
work <- reported_work <- 0
most_work <- Inf

tick <- function(weight) {
  work <<- work + weight
  if (work > most_work) stop("reached CPU time limit", call. = FALSE)
  TRUE
}

# The work that has been counted since this was last asked.
new_work <- function() {
  since <- work - reported_work
  reported_work <<- work
  since
}
