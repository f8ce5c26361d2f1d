# Runs in a worker, above a lecturer's R code. `helpers.py` does the same for Python, and says more.

MOST_DRAWS <- 5000L
MOST_PARTS <- 12L
MOST_NUMBERS <- 500000L

# Values as JSON, which travels as its bytes.

encoded <- function(value) as.integer(charToRaw(enc2utf8(json(value))))

json <- function(value) {
  if (is.null(value)) return("null")
  if (is.function(value)) return(tagged("function", json(portable(value))))
  if (length(value) > MOST_NUMBERS) return(tagged("other", '"very long vector"'))
  if (is.character(value) || is.factor(value)) {
    if (length(value) != 1L) return(json_texts(value))
    text <- json_text(as.character(value))
    return(if (is.factor(value) || is.na(value)) json_labelled(value, text) else text)
  }
  if (is_numbers(value) && length(value) > 1L && any(names(attributes(value)) != "dim")) {
    return(json_labelled(value, json_numbers(value)))
  }
  if (is_numbers(value)) return(json_numbers(value))
  if (is.data.frame(value)) return(tagged("table", json_fields(value, json_column)))
  if (!is.list(value) || is.object(value)) return(tagged("other", json_text(class(value)[1L])))
  if (has_names(value)) return(tagged("fields", json_fields(value)))
  tagged("items", json_list(vapply(value, json, "")))
}

# The entries, with what JSON would drop: names, levels, or just that text is a vector.
json_labelled <- function(value, entries) {
  attributes <- deparse1(attributes(value), control = c("all", "digits17"))
  tagged("labelled", json_list(c(entries, json_text(attributes))))
}

json_numbers <- function(value) {
  shape <- if (is.array(value)) dim(value) else if (length(value) != 1L) length(value)
  digits <- sprintf("%.17g", as.double(if (length(shape) > 1L) aperm(unclass(value)) else value))
  digits <- sub("Inf", "Infinity", sub("^NA$", "NaN", digits), fixed = TRUE)
  type <- if (is.double(value) || anyNA(value)) "float" else if (is.logical(value)) "bool" else "int"
  # In R, 5 is a double. Python takes an integer for a float, but not a float for a size.
  if (!length(shape) && is.finite(value) && is.double(value) && value == round(value)) {
    if (abs(value) < 2^53) type <- "int"
  }
  tagged("numbers", json_list(c(json_text(type), json_list(shape), json_list(digits))))
}

json_texts <- function(value) {
  json_labelled(value, tagged("items", json_list(vapply(as.character(value), json_text, ""))))
}

json_text <- function(text) {
  if (is.na(text)) return("null")
  codes <- utf8ToInt(enc2utf8(text))
  characters <- intToUtf8(codes, multiple = TRUE)
  special <- codes < 32L | codes == 34L | codes == 92L
  characters[special] <- sprintf("\\u%04x", codes[special])
  paste0('"', paste(characters, collapse = ""), '"')
}

json_fields <- function(values, as_json = json) {
  pairs <- sprintf("%s:%s", vapply(names(values), json_text, ""), vapply(values, as_json, ""))
  sprintf("{%s}", paste(pairs, collapse = ","))
}

json_list <- function(items) sprintf("[%s]", paste(items, collapse = ","))
tagged <- function(tag, content) sprintf('{"%s":%s}', tag, content)
is_numbers <- function(value) is.atomic(value) && (is.numeric(value) || is.logical(value))

has_names <- function(value) {
  keys <- names(value)
  !is.null(keys) && !anyNA(keys) && all(nzchar(keys)) && !anyDuplicated(keys)
}

json_column <- function(column) {
  if (is_numbers(column) || length(column) > MOST_NUMBERS) return(json(array(column)))
  if (is.factor(column)) return(json_texts(column))
  texts <- as.character(column)
  if (anyNA(texts)) json_texts(texts) else json(as.list(texts))
}

# A function as code that runs by itself.

portable <- function(passed) {
  lines <- uses <- character()
  written <- function(value) {
    if (!is.null(attr(value, "original"))) value <- attr(value, "original")
    if (typeof(value) == "closure" && isNamespace(environment(value))) {
      home <- environment(value)
      name <- Find(function(name) identical(home[[name]], value), getNamespaceExports(home))
      return(sprintf("%s::`%s`", getNamespaceName(home), name))
    }
    if (typeof(value) == "closure") add_what_is_read_by(value)
    exactly <- c("keepNA", "keepInteger", "niceNames", "showAttributes", "digits17")
    paste(deparse(value, control = exactly), collapse = "\n")
  }
  add_what_is_read_by <- function(reader) {
    read <- c(all.names(body(reader)), unlist(lapply(formals(reader), all.names)))
    for (name in setdiff(read, c(names(formals(reader)), assigned_in(body(reader))))) {
      value <- get0(name, environment(reader))
      if (name %in% uses || is.null(value) || identical(value, get0(name, STATS))) next
      uses <<- c(uses, name)
      line <- sprintf("`%s` <- %s", name, written(value))
      lines <<- c(lines, line)
    }
  }
  last <- sprintf("passed <- %s", written(passed))
  aliases <- Filter(function(name) identical(globalenv()[[name]], passed), ls(globalenv()))
  list(
    source = paste(c(lines, last), collapse = "\n"),
    names = as.list(aliases),
    uses = as.list(c(aliases, uses)),
    parameters = as.list(names(parameters(passed)))
  )
}
STATS <- as.environment("package:stats")

assigned_in <- function(code) {
  if (!is.call(code)) return(NULL)
  parts <- as.list(code)
  is_setting <- is.name(parts[[1L]]) && as.character(parts[[1L]]) %in% c("<-", "=", "for")
  own <- if (is_setting && is.name(parts[[2L]])) as.character(parts[[2L]])
  c(own, unlist(lapply(Filter(is.call, parts), assigned_in)))
}

# Recording calls.

parameters <- function(defined) {
  defaults <- as.list(formals(args(defined)))
  defaults[["..."]] <- NULL
  lapply(defaults, function(default) identical(default, quote(expr = )))
}

calls <- list()
state <- new.env()

# The dot keeps any argument's name from matching.
arguments_of <- function(.function, ...) {
  if (is.null(.function)) return(list(passed = list(...), defaults = NULL))
  passed <- as.list(match.call(.function, as.call(list(quote(f), ...))))[-1L]
  body(.function) <- quote(environment())
  frame <- .function(...)
  defaults <- list()
  for (name in setdiff(names(parameters(.function)), names(passed))) {
    try(defaults[name] <- list(get(name, frame)), silent = TRUE)
  }
  list(passed = passed, defaults = defaults)
}

noting <- function(original) function(...) keep(arguments_of(original, ...))
keep <- function(arguments) calls[[length(calls) + 1L]] <<- json(arguments)
recorded <- function() as.integer(charToRaw(enc2utf8(tagged("items", json_list(unlist(calls))))))

allow <- function(most) list2env(list(most = most, count = 0, is_inside = FALSE), state)

recording <- function(original) {
  force(original)
  recorder <- function(...) {
    if (state$is_inside) return(original(...))
    state$count <- state$count + 1
    is_kept <- state$count %in% c(1:4, 8, 16, 32, 64)
    arguments <- if (is_kept) tryCatch(arguments_of(original, ...), error = function(error) NULL)
    state$is_inside <- TRUE
    on.exit(state$is_inside <- FALSE)
    result <- original(...)
    if (!is.null(arguments)) keep(arguments)
    if (state$count >= state$most) stop("EnoughCalls", call. = FALSE)
    result
  }
  structure(recorder, original = original)
}

# Counting random numbers.

start <- function(...) {
  state$seed <- globalenv()$.Random.seed
  0
}

drawn <- function(result = NULL) {
  force(result)
  now <- globalenv()$.Random.seed
  following <- stats::runif(1L)
  assign(".Random.seed", state$seed, globalenv())
  place <- match(following, stats::runif(MOST_DRAWS), nomatch = MOST_DRAWS + 1L)
  assign(".Random.seed", now, globalenv())
  place - 1L
}

counts <- integer()
note_drawn <- function() counts <<- c(counts, drawn())
all_drawn <- function() encoded(as.list(counts))

# Reading results.

as_numbers <- function(value) {
  if (is.data.frame(value) || inherits(value, "Matrix")) value <- as.matrix(value)
  if (is.list(value) && length(unique(lengths(value))) == 1L && !has_names(value)) {
    value <- do.call(rbind, value)
  }
  if (is_numbers(value)) value
}

# Whether a part only numbers the rows, for a plot.
is_index <- function(part) {
  is.numeric(part) && length(part) >= 10L && part[1L] %in% 0:1 && isTRUE(all(diff(part) == 1))
}

is_whole <- function(result) {
  if (is.data.frame(result)) {
    has_index <- any(vapply(result, is_index, NA))
    return(nrow(result) > 1L && !has_index && !is.null(as_numbers(result)))
  }
  if (is.list(result)) return(!has_names(result) && length(result) > MOST_PARTS)
  is.array(result) || !has_names(result) || !(length(result) %in% 2:MOST_PARTS)
}

shapes <- function(result) {
  shape_of <- function(value) {
    numbers <- as_numbers(value)
    if (is.null(numbers)) return(NULL)
    as.list(if (is.array(numbers)) dim(numbers) else if (length(numbers) != 1L) length(numbers))
  }
  if (is_whole(result)) return(encoded(list(list(NULL, shape_of(result)))))
  keys <- if (has_names(result)) names(result) else seq_along(result) - 1L
  is_kept <- !vapply(result, is_index, NA)
  encoded(lapply(unname(which(is_kept)), function(i) list(keys[[i]], shape_of(result[[i]]))))
}

read <- function(result, keys, layout) {
  parts <- lapply(keys, function(key) {
    part <- if (is.null(key)) result else result[[if (is.character(key)) key else key + 1L]]
    if (is_numbers(part) || is.null(part)) part else as_numbers(part)
  })
  if (layout == "transposed") parts <- lapply(parts, function(x) if (is.matrix(x)) t(x) else x)
  if (length(parts) == 1L) return(if (is.null(parts[[1L]])) numeric() else parts[[1L]])
  if (layout %in% c("apart", "numbers")) parts else do.call(cbind, parts)
}

summaries <- function(summary, results, arguments) {
  if (!is.list(results)) results <- if (is.array(results)) asplit(results, 1L) else as.list(results)
  rows <- lapply(results, function(result) {
    if (length(dim(result)) == 1L) result <- as.vector(result)
    unlist(do.call(summary, c(list(result), arguments)))
  })
  if (length(unique(lengths(rows))) > 1L) stop("the summary's length varies", call. = FALSE)
  encoded(list(as.list(names(rows[[1L]])), matrix(unlist(rows), length(rows), byrow = TRUE) + 0))
}
