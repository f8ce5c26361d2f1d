# The frames of protocol.py: two lengths, a JSON header, and a payload of raw numbers.

incoming <- outgoing <- NULL
payload <- list()

send <- function(header) {
  header <- charToRaw(header)
  size <- sum(lengths(payload))
  parts <- c(list(writeBin(c(length(header), size), raw(), endian = "little"), header), payload)
  payload <<- list()
  # A socket would hold back all but the first piece of a small frame, so that is joined.
  if (size < 2^17) parts <- list(unlist(parts))
  for (part in parts) writeBin(part, outgoing)
  flush(outgoing)
}

# The next header. Its payload stays on the connection, for `unpack` to read in order.
receive <- function() {
  sizes <- readBin(incoming, "integer", 2L, endian = "little")
  if (length(sizes) < 2L) quit("no")
  text <- rawToChar(readBin(incoming, "raw", sizes[1L]))
  if (sizes[1L] > 200L) return(from_json(text))
  # A function argument gives the same short reply, with other numbers, thousands of times.
  if (is.null(headers[[text]])) headers[[text]] <- from_json(text)
  headers[[text]]
}
headers <- new.env()

# JSON is R, once the brackets and colons outside its strings are respelled.
from_json <- function(text) {
  Encoding(text) <- "UTF-8"
  text <- gsub("[\u202a-\u202e\u2066-\u2069]", "", text, perl = TRUE) # R's parser refuses these.
  respell <- function(pattern, as) {
    gsub(paste0('"(?:[^"\\\\]++|\\\\.)*+"(*SKIP)(*FAIL)|', pattern), as, text, perl = TRUE)
  }
  text <- respell("[[{]", "list(")
  text <- respell("[]}]", ")")
  eval(str2lang(respell(":", "=")), list(true = TRUE, false = FALSE, null = NULL), baseenv())
}

json_string <- function(text) {
  codes <- utf8ToInt(iconv(text, "UTF-8", "UTF-8", sub = "?"))
  characters <- intToUtf8(codes, multiple = TRUE)
  special <- codes < 32L | codes == 34L | codes == 92L
  characters[special] <- sprintf("\\u%04x", codes[special])
  paste0('"', paste(characters, collapse = ""), '"')
}

# What a value of a header stands for. Arrays travel row by row, and R stores them column by column.
unpack <- function(value) {
  if (!is.list(value)) return(value)
  switch(value$type,
    array = {
      shape <- unlist(value$shape)
      numbers <- switch(value$dtype,
        f8 = readBin(incoming, "double", prod(shape), endian = "little"),
        i8 = readBin(incoming, "integer", prod(shape), size = 8L, endian = "little"),
        b1 = readBin(incoming, "raw", prod(shape)) != 0
      )
      if (length(shape) < 2L) numbers else aperm(array(numbers, rev(shape)))
    },
    items = lapply(value$items, unpack),
    fields = relabelled(lapply(value$fields, unpack)),
    source = eval(str2expression(value$source), new.env(parent = parent.env(globalenv()))),
    handle = given_function(value$number, value$pure, value$each)
  )
}

# A vector of the lecturer's, with its names or levels, as `attributes.py` sends it.
relabelled <- function(fields) {
  if (is.null(fields[[".attributes"]])) return(fields)
  attributes <- eval(str2lang(fields[[".attributes"]]), baseenv())
  vector <- fields$entries
  if (is.list(vector)) vector <- vapply(vector, function(text) c(text, NA_character_)[1L], "")
  if (!is.null(attributes$levels)) vector <- match(vector, attributes$levels)
  `attributes<-`(vector, attributes)
}

# The JSON for what `plain` gave. Its numbers wait in `payload` for the next `send`.
pack <- function(value) {
  if (is.character(value)) return(sprintf('{"type":"other","description":%s}', json_string(value)))
  if (is.atomic(value)) {
    # R has no single numbers, so a vector of one goes as a number.
    shape <- if (is.array(value)) dim(value) else if (length(value) != 1L) length(value)
    return(pack_array(if (length(shape) > 1L) aperm(value) else value, shape))
  }
  if (inherits(value, "rows")) {
    lengths <- pack_array(lengths(value), length(value))
    entries <- as.double(unlist(value))
    entries <- pack_array(entries, length(entries))
    return(sprintf('{"type":"rows","lengths":%s,"entries":%s}', lengths, entries))
  }
  sprintf('{"type":"items","items":[%s]}', paste(vapply(value, pack, ""), collapse = ","))
}

pack_array <- function(numbers, shape) {
  whole <- !is.double(numbers) && !anyNA(numbers)
  numbers <- if (whole) as.integer(numbers) else as.double(numbers)
  payload[[length(payload) + 1L]] <<- writeBin(numbers, raw(), size = 8L, endian = "little")
  shape <- paste(shape, collapse = ",")
  sprintf('{"type":"array","dtype":"%s","shape":[%s]}', if (whole) "i8" else "f8", shape)
}

pack_fields <- function(values) {
  fields <- character()
  for (name in names(values)) {
    fields[name] <- paste0(json_string(name), ":", pack(values[[name]]))
  }
  sprintf('{"type":"fields","fields":{%s}}', paste(fields, collapse = ","))
}
