# Makes a self-check refuse what grading's confinement would, on any system.
#
# This tells students early; it protects nothing, and grading never relies on it.

# A worker that is started afresh calls the judge with this, which the student's code will lack.
socketConnection <- base::socketConnection

# Does nothing unless this worker is a self-check's.
imitate_confinement <- function() {
  own <- strsplit(Sys.getenv("FAIRDRAW_OWN_FOLDERS"), .Platform$path.sep, fixed = TRUE)[[1L]]
  if (!length(own)) return()
  readable <- c(own, R.home(), R.home("share"), .libPaths(), "/dev", "/etc", "/usr")
  readable <- paste0(normalizePath(readable, "/", mustWork = FALSE), "/")
  # Tables, text and saved objects are all read and written through these.
  for (name in c("file", "gzfile", "bzfile", "xzfile")) override("base", name, function(original) {
    force(original)
    function(description = "", ...) {
      if (!is_within(description, readable)) stop("cannot open the connection", call. = FALSE)
      original(description, ...)
    }
  })
  forbid <- function(...) stop("operation not permitted")
  for (name in c("pipe", "socketConnection", "url")) override("base", name, function(.) forbid)
  override("utils", "download.file", function(.) forbid)
  # Under confinement a command fails with this status, and raises only if its output was wanted.
  override("base", "system", function(.) function(command, intern = FALSE, ...) {
    if (intern) stop("operation not permitted") else invisible(127L)
  })
  override("base", "system2", function(.) function(command, args = NULL, stdout = "", ...) {
    if (isTRUE(stdout)) stop("operation not permitted") else invisible(127L)
  })
}

is_within <- function(path, folders) {
  if (grepl("^[a-z]+://", path)) return(FALSE)
  # A file that is about to be made has no real path yet, but its folder has.
  folder <- normalizePath(if (nzchar(path)) dirname(path) else ".", "/", mustWork = FALSE)
  !dir.exists(folder) || any(startsWith(paste0(folder, "/"), folders))
}
