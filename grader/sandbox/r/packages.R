# Tells the judge which package or version of R the code lacks, and refuses undeclared packages.

# What recent versions added to base R, as far as statistical code might use it.
ADDED_IN <- list(
  "4.1" = c("...names", "gregexec", "isa", "numToBits"),
  "4.2" = "Sys.setLanguage",
  "4.3" = c("array2DF", "nameOfClass", "R_compiled_by", "toeplitz2"),
  "4.4" = c("%||%", "Exec", "Tailcall", "sort_by"),
  "4.5" = c("grepv", "use"),
  "4.6" = "%notin%"
)

# Report what the machine would need for this error not to happen.
report_absent <- function(error) {
  if (inherits(error, "packageNotFoundError")) return(report_package(error$package))
  if (inherits(error, "compilerNeeded")) return(send('{"type":"absent","compiler":true}'))
  for (version in names(ADDED_IN)) {
    wordings <- sprintf('could not find function "%s"', ADDED_IN[[version]])
    if (conditionMessage(error)[1L] %in% wordings && getRversion() < version) {
      send(sprintf('{"type":"absent","version":"%s"}', version))
    }
  }
}

report_package <- function(package) {
  if (isTRUE(grepl("^[A-Za-z][A-Za-z0-9.]{0,59}$", package, perl = TRUE))) {
    send(sprintf('{"type":"absent","package":"%s"}', package))
  }
}

# The packages that the student's code may load, or NULL for any.
declared <- NULL

# An undeclared package fails as an absent one does. This teaches; it is no security boundary.
require_declared <- function(package) {
  if (!is.null(declared) && !package %in% declared) {
    message <- paste("the assignment does not allow the package", package)
    stop(errorCondition(message, package = package, class = "packageNotFoundError"))
  }
}

# Stands for `library` or `require`. An absent package is passed over: the answer may not need it.
attaching <- function(original) {
  force(original)
  function(...) {
    caller <- parent.frame()
    call <- match.call(original, sys.call(), envir = caller)
    if (is.null(call$package)) return(invisible())
    is_computed <- isTRUE(eval(call$character.only, caller))
    call$package <- if (is_computed) eval(call$package, caller) else as.character(call$package)
    call$character.only <- TRUE
    call[[1L]] <- original
    tryCatch(
      {
        require_declared(call$package)
        loadNamespace(call$package) # `require` would keep quiet about what is absent.
        eval(call, caller)
      },
      packageNotFoundError = function(error) {
        report_absent(error)
        pass_over(error)
        invisible(FALSE)
      }
    )
  }
}

# Stands for `requireNamespace`.
has_namespace <- function(package, ...) {
  tryCatch(
    {
      require_declared(package)
      isNamespace(loadNamespace(package))
    },
    packageNotFoundError = function(error) {
      report_absent(error)
      FALSE
    }
  )
}

# From now on, the student's code may load only these packages.
allow_only <- function(packages) {
  declared <<- packages
  # Packages find `::` in base R before they would find this, so they load what they like.
  qualified <- function(pkg, name) {
    package <- as.character(substitute(pkg))
    require_declared(package)
    getExportedValue(package, as.character(substitute(name)))
  }
  assign("::", qualified, as.environment("fairdraw"))
}
