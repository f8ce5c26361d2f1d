# Keeps the start and the end of what a student's code prints, however much that is.

KEPT_OUTPUT <- 600L

excerpt <- function() {
  fresh <- rawConnectionValue(printed)
  if (length(fresh)) {
    seek(printed, 0L)
    truncate(printed)
    kept <<- c(kept, fresh)
    excess <- length(kept) - 2L * KEPT_OUTPUT
    if (excess > 0L) {
      omitted <<- omitted + excess
      kept <<- kept[c(seq_len(KEPT_OUTPUT), KEPT_OUTPUT + excess + seq_len(KEPT_OUTPUT))]
    }
  }
  if (!omitted) return(rawToChar(kept))
  gap <- sprintf("\n[%s bytes left out]\n", format(omitted, big.mark = ",", scientific = FALSE))
  rawToChar(append(kept, charToRaw(gap), KEPT_OUTPUT))
}
printed <- NULL
kept <- raw()
omitted <- 0
