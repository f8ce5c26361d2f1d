# Puts edited statements in the place of a student's own, and counts the work of their loops.

LARGEST_TRIED <- 2^22
# That of a call to a function which the judge evaluates.
CALLBACK_WORK <- 200
# That of looking up what such a function gave before.
RECALL_WORK <- 20

amend <- function(request) {
  assign(".tick", tick, globalenv()) # `judge/lines/ticks.py` writes the calls of it.
  begin_work(request$most_work, request$seed)
  failure <- attempt(for (statement in request$statements) run_traceably(statement))
  if (is.null(failure)) return(send('{"type":"returned","value":null,"output":""}'))
  send('{"type":"raised","kind":"error","text":"","location":null,"output":""}')
}

# The drafts for which the next call is to be made, if any.
drafts <- NULL

expect_drafts <- function(request) {
  request$sources <- vapply(request$sizes, function(n) rawToChar(readBin(incoming, "raw", n)), "")
  Encoding(request$sources) <- "UTF-8"
  drafts <<- request
}

# Sends what `packed_result()` gives with each draft in its place. The call itself gives nothing.
try_drafts <- function(packed_result, arguments, patience) {
  request <- drafts
  drafts <<- NULL
  for (name in request$pure) arguments[[name]] <- remembering(arguments[[name]])
  places <- unlist(request$places) + 1L
  stopped <- function(condition) NULL
  for (i in seq_along(places)) {
    statement <- request$statements[[places[i]]]
    begin_work(request$most_work[[i]], request$seed)
    tape_row <<- 0L
    setTimeLimit(cpu = patience)
    value <- tryCatch(error = stopped, refused = stopped, {
      run_quickly(statement, request$sources[i])
      packed_result()
    })
    setTimeLimit()
    if (is.null(value) || !is.null(refusal) || sum(lengths(payload)) > LARGEST_TRIED) {
      payload <<- list()
      send(sprintf('{"type":"tried","outcome":"stopped","work":%f}', new_work()))
    } else {
      send(sprintf('{"type":"tried","outcome":"returned","value":%s,"work":%f}', value, new_work()))
    }
    if (!identical(places[i + 1L], places[i])) run_traceably(statement)
  }
  refusal <<- NULL
  "null"
}

# Runs a statement so that an error within it can be traced to its line.
run_traceably <- function(statement) {
  if (is.null(script) || !amend_script(statement)) evaluate_statement(statement)
}

# Runs other source in a statement's place, with no record of its lines.
run_quickly <- function(statement, source) {
  statement$source <- source
  if (is.null(script) || !amend_script(statement)) eval(str2expression(source), globalenv())
}

# Most drafts hand a given function the same numbers, and each call of it goes to the judge.
remembering <- function(given) {
  force(given)
  known <- new.env()
  function(...) {
    numbers <- c(...)
    if (!is.numeric(numbers) || length(numbers) > 100L) return(given(...))
    tick(RECALL_WORK)
    key <- paste(c(...length(), names(numbers), dim(..1), sprintf("%a", numbers)), collapse = " ")
    if (is.null(known[[key]])) known[[key]] <- given(...)
    known[[key]]
  }
}

work <- reported_work <- 0
most_work <- Inf

begin_work <- function(most, seed) {
  work <<- reported_work <<- 0
  most_work <<- most
  refusal <<- NULL
  if (!is.null(seed)) set.seed(seed)
}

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
