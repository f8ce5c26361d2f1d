# Parses a student's code, and reports what each top-level statement does. None of it is run.
# `Outline`, in submissions/r.py, says what the fields mean.

# The cells' texts follow the header. The answer is JSON too long for one, and goes as the payload.
outline <- function(sizes) {
  texts <- vapply(sizes, function(size) rawToChar(readBin(incoming, "raw", size)), "")
  Encoding(texts) <- "UTF-8"
  options(keep.parse.data = FALSE)
  definitions <- gregexpr(DEFINITION, texts, perl = TRUE)
  functions <<- unique(unlist(regmatches(texts, definitions)))
  cells <- vapply(texts, outline_cell, "", USE.NAMES = FALSE)
  names <- unique(names_seen)
  builtins <- names[vapply(names, exists, NA, envir = globalenv())]
  packages <- unique(packages_seen)
  exports <- vapply(packages, function(each) json_strings(intersect(exports_of(each), names)), "")
  json <- sprintf(
    '{"cells":[%s],"builtins":%s,"exports":{%s},"version":"%s"}',
    paste(cells, collapse = ","), json_strings(builtins),
    paste(sprintf("%s:%s", json_texts(packages), exports), collapse = ","), getRversion()
  )
  payload <<- list(charToRaw(enc2utf8(json)))
  send('{"type":"parsed"}')
}
functions <- names_seen <- packages_seen <- character()
DEFINITION <- "(?<![\\w.])[\\w.]++(?=\\s*+(<<?-|=)\\s*+(function|Vectorize|\\\\))"

# For each text, the rows that `r_tree` in submissions/syntax.py reads. None, if it does not parse.
syntax_trees <- function(sizes) {
  options(keep.parse.data = TRUE)
  trees <- vapply(sizes, function(size) {
    text <- rawToChar(readBin(incoming, "raw", size))
    rows <- tryCatch(utils::getParseData(parse(text = text, keep.source = TRUE)), error = identity)
    if (!is.data.frame(rows)) return("[]")
    columns <- unname(rows[c("line1", "col1", "line2", "col2", "id", "parent")])
    sprintf("[%s]", paste(do.call(sprintf, c("[%d,%d,%d,%d,%d,%d]", columns)), collapse = ","))
  }, "")
  payload <<- list(charToRaw(sprintf("[%s]", paste(trees, collapse = ","))))
  send('{"type":"parsed"}')
}

# Read from the package's index, since loading it may take seconds.
exports_of <- function(package) {
  index <- file.path(.libPaths(), package, "Meta", "nsInfo.rds")
  index <- index[file.exists(index)]
  if (length(index)) readRDS(index[1L])$exports else character()
}

outline_cell <- function(text) {
  tryCatch(
    {
      file <- srcfilecopy("", strsplit(text, "\n", fixed = TRUE)[[1L]])
      code <- parse(text = file$lines, srcfile = file)
      statements <- outline_statements(code, attr(code, "srcref"))
      sprintf('{"statements":[%s]}', paste(statements, collapse = ","))
    },
    error = function(error) sprintf('{"error":%s}', json_string(conditionMessage(error)))
  )
}

outline_statements <- function(code, references) {
  found <- vector("list", length(code))
  for (i in seq_along(code)) {
    statement <- code[[i]]
    # Braces at top level only make several statements run at one keystroke.
    found[[i]] <- if (callee(statement) == "{") {
      outline_statements(as.list(statement)[-1L], attr(statement, "srcref")[-1L])
    } else {
      outline_statement(statement, references[[i]])
    }
  }
  unlist(found)
}

outline_statement <- function(statement, reference) {
  sets <- character()
  value <- statement
  while (!is.null(assignment <- as_assignment(value))) {
    sets <- c(sets, assignment$name)
    value <- assignment$value
  }
  is_function <- length(sets) > 0L && makes_function(value)
  # Code that is nested too deeply to walk is taken to read every name in it.
  used <- tryCatch(usage(value), error = function(error) list(reads = all.names(value)))
  names <- c(sets, used$assigned, used$reads, used$called, used$body$reads, used$body$called)
  names_seen <<- c(names_seen, unique(names[nzchar(names)]))
  packages_seen <<- c(packages_seen, used$packages)
  kind <- if (is_function) "function" else if (is_literal(value)) "constant" else "code"
  if (is_function && callee(value) == "function" && is_filler(value[[3L]])) kind <- "stub"
  returns <- is_function && tryCatch(returns_something(value), error = function(error) TRUE)
  source <- paste(as.character(reference), collapse = "\n")
  # Outside the braces that it stood in, an `else` could not start a line.
  if (callee(value) == "if" && grepl("\n\\s*else\\b", source)) source <- sprintf("{%s}", source)
  sprintf(
    '{"line":%d,"source":%s,"kind":"%s","returns":%s,"sets":%s,"now":%s,"body":%s}',
    reference[[7L]], json_texts(source), kind, tolower(returns),
    json_strings(sets), usage_json(used), usage_json(used$body)
  )
}

usage_json <- function(used) {
  lists <- c("reads", "called", "assigned", "outer", "appends", "packages", "sources")
  used <- used[lengths(used) > 0L]
  fields <- vapply(used[names(used) %in% lists], json_strings, "")
  if (length(used$calls)) fields["calls"] <- sprintf("[%s]", paste(used$calls, collapse = ","))
  sprintf("{%s}", paste(sprintf('"%s":%s', names(fields), fields), collapse = ","))
}

# The names that some code uses, in the order of evaluation: what it reads after assigning it is
# its own. What the functions within it use, of the names outside them, is in `body`.
usage <- function(code, own = character()) {
  reads <- called <- assigned <- outer <- appends <- packages <- sources <- calls <- character()
  body <- list()

  walk_parts <- function(parts) {
    for (i in seq_along(parts)) {
      if (is.call(parts[[i]])) {
        walk_call(parts[[i]])
      } else if (is.name(parts[[i]])) {
        name <- as.character(parts[[i]])
        if (nzchar(name) && !(name %in% own)) reads <<- c(reads, name)
      }
    }
  }

  walk_call <- function(call) {
    parts <- as.list(call)[-1L]
    name <- callee(call)
    if (!is.name(call[[1L]])) walk_parts(list(call[[1L]]))
    switch(name,
      "{" = , "(" = , "if" = , "while" = , "[" = , "[[" = , "+" = , "-" = , "*" = , "/" = ,
      "^" = , ":" = , "<" = , ">" = , "==" = , "return" = walk_parts(parts),
      "$" = , "@" = walk_parts(parts[1L]),
      "::" = , ":::" = , "quote" = , "expression" = NULL,
      "<-" = , "=" = , "<<-" = walk_assignment(parts[[1L]], parts[[2L]], name == "<<-"),
      "for" = {
        walk_parts(parts[2L])
        walk_assignment(parts[[1L]], NULL, FALSE)
        walk_parts(parts[3L])
      },
      "function" = walk_function(parts[[1L]], parts[2L]),
      "local" = , "replicate" = walk_function(NULL, parts),
      "library" = , "require" = , "p_load" = if (is.null(parts$character.only)) {
        packages <<- c(packages, packages_in(parts))
      } else {
        walk_other(name, call, parts)
      },
      walk_other(name, call, parts)
    )
  }

  walk_other <- function(name, call, parts) {
    if (!is.null(assignment <- as_assignment(call))) {
      return(walk_assignment(assignment$name, assignment$value, length(parts) > 2L))
    }
    if (name %in% c("source", "sys.source")) sources <<- c(sources, path_in(parts))
    if (is.name(call[[1L]])) {
      called <<- c(called, name)
      if (name %in% functions) calls <<- c(calls, call_json(name, parts))
    }
    walk_parts(parts)
  }

  walk_assignment <- function(target, value, is_outer) {
    walk_parts(list(value))
    whole <- target
    while (is.call(target) && length(target) > 1L) { # As in `names(x)[i] <- value`.
      called <<- c(called, paste0(callee(target), "<-"))
      if (!(callee(target) %in% c("$", "@"))) walk_parts(as.list(target)[-(1:2)])
      target <- target[[2L]]
    }
    if (!is.name(target) && !is.character(target)) return()
    name <- as.character(target)
    if (is.call(whole)) walk_parts(list(as.name(name)))
    grows <- callee(value) %in% c("c", "append", "rbind") && identical(value[2L][[1L]], whole)
    if (is_outer && grows) {
      appends <<- c(appends, name)
    } else if (is_outer) {
      outer <<- c(outer, name)
    } else {
      assigned <<- c(assigned, name)
      own <<- c(own, name)
    }
  }

  walk_function <- function(parameters, code) {
    inner <- usage(as.call(c(as.name("{"), code, as.list(parameters))), names(parameters))
    inner$assigned <- NULL
    for (field in names(inner$body)) {
      from_within <- inner$body[[field]]
      is_names <- field %in% c("reads", "outer", "appends")
      inner[[field]] <- c(inner[[field]], from_within[!(is_names & from_within %in% inner$own)])
    }
    # A call passes over a variable that is no function, so even an own name may mean a global.
    inner$called <- setdiff(inner$called, setdiff(inner$own, functions))
    for (field in setdiff(names(inner), c("body", "own"))) {
      body[[field]] <<- c(body[[field]], inner[[field]])
    }
  }

  walk_parts(list(code))
  list(
    reads = reads, called = called, assigned = assigned, outer = outer, appends = appends,
    packages = packages, sources = sources, calls = calls, own = own, body = body
  )
}

# The name of the function that a call calls, less its package, or else "".
callee <- function(code) {
  if (!is.call(code)) return("")
  head <- code[[1L]]
  if (is.call(head) && identical(head[[1L]], quote(`::`))) head <- head[[3L]]
  if (is.name(head)) as.character(head) else ""
}

# The name and the value, if the code assigns to a whole variable.
as_assignment <- function(code) {
  name <- callee(code)
  if (length(code) < 3L || !(name %in% c("<-", "=", "<<-", "assign"))) return(NULL)
  if (is.character(code[[2L]]) || (is.name(code[[2L]]) && name != "assign")) {
    is_elsewhere <- length(code) > 3L && !grepl("global", deparse(code[[4L]])[1L], TRUE)
    if (!is_elsewhere) list(name = as.character(code[[2L]]), value = code[[3L]])
  }
}

makes_function <- function(value) {
  switch(callee(value),
    "function" = TRUE,
    "(" = , "Vectorize" = , "cmpfun" = length(value) > 1L && makes_function(value[[2L]]),
    FALSE
  )
}

# Whether a function may give a result, by `return` or as its last expression.
returns_something <- function(definition) {
  if (callee(definition) != "function") return(returns_something(definition[[2L]]))
  "return" %in% all.names(definition[[3L]]) || is_result(definition[[3L]])
}

is_result <- function(code) {
  if (!is.call(code)) return(!is.null(code) && !is.character(code))
  parts <- as.list(code)[-1L]
  switch(callee(code),
    "{" = , "<-" = , "=" = length(parts) > 0L && is_result(parts[[length(parts)]]),
    "if" = any(vapply(parts[-1L], is_result, NA)),
    "print" = , "invisible" = , "+" = length(parts) > 0L && is_result(parts[[1L]]),
    !(callee(code) %in% NO_RESULT)
  )
}
# Loops, and the calls that show something.
NO_RESULT <- c(
  "for", "while", "repeat", "cat", "message", "paste", "paste0", "sprintf", "plot", "hist", "lines",
  "points", "curve", "abline", "legend", "title", "barplot", "boxplot", "matplot", "qqnorm",
  "qqline", "qqplot", "par", "dev.off", "ggplot", "grid.arrange"
)

is_literal <- function(value) {
  if (!is.call(value)) return(!is.name(value))
  callee(value) %in% c("c", "list", "numeric", "vector", "-", ":") && !length(all.vars(value))
}

# Whether a function's body is that of an untouched template.
is_filler <- function(code) {
  parts <- as.list(code)[-1L]
  switch(callee(code),
    "{" = , "return" = , ".NotYetImplemented" = all(vapply(parts, is_filler, NA)),
    "list" = length(parts) && all(vapply(parts, is_filler_method, NA)),
    "stop" = any(grepl("^not (yet )?(written|implemented)", as.character(parts), TRUE)),
    is.null(code) || identical(code, quote(...))
  )
}

is_filler_method <- function(code) callee(code) == "function" && is_filler(code[[3L]])

packages_in <- function(arguments) {
  if (!is.null(names(arguments))) arguments <- arguments[names(arguments) %in% c("", "package")]
  as.character(Filter(function(each) is.name(each) || is.character(each), arguments))
}

# The strings among some arguments, joined as `file.path` would join them.
path_in <- function(arguments) {
  if (!is.null(names(arguments))) arguments <- arguments[names(arguments) %in% c("", "file")]
  strings <- lapply(arguments, function(each) {
    if (is.call(each)) path_in(as.list(each)[-1L]) else if (is.character(each)) each
  })
  paste(unlist(strings), collapse = "/")
}

call_json <- function(name, arguments) {
  keywords <- if (is.null(names(arguments))) character(length(arguments)) else names(arguments)
  # `as.character` writes out a list's calls as source, but leaves its strings without quotes.
  sources <- as.character(arguments)
  is_text <- vapply(arguments, is.character, NA)
  sources[is_text] <- encodeString(sources[is_text], quote = '"')
  pairs <- sprintf("[%s,%s]", json_texts(keywords), json_texts(sources))
  sprintf("[%s,[%s]]", json_texts(name), paste(pairs, collapse = ","))
}

json_strings <- function(texts) sprintf("[%s]", paste(json_texts(unique(texts)), collapse = ","))

# As `json_string`, for many at once. Few need escapes.
json_texts <- function(texts) {
  special <- grepl('["\\\\\\x01-\\x1f]', texts, perl = TRUE, useBytes = TRUE)
  json <- sprintf('"%s"', texts)
  if (any(special)) json[special] <- vapply(texts[special], json_string, "")
  json
}
