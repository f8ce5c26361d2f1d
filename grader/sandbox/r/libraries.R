# Makes packages that want processes work in a worker, which can start none: tasks run in turn.

adapt_libraries <- function() {
  when_loaded("parallel", adapt_parallel)
  when_loaded("Rcpp", function() {
    no_compiler <- function(...) stop(errorCondition("C++ is not compiled", class = "compilerNeeded"))
    for (name in c("cppFunction", "evalCpp", "sourceCpp")) {
      override("Rcpp", name, function(original) no_compiler)
    }
  })
}

adapt_parallel <- function() {
  override("parallel", "detectCores", function(original) function(...) 2L)
  # With one core, these fork nothing.
  for (name in c("mclapply", "mcmapply", "pvec")) {
    override("parallel", name, function(original) {
      force(original)
      function(..., mc.cores) original(..., mc.cores = 1L)
    })
  }
  for (name in c("makeCluster", "makeForkCluster", "makePSOCKcluster")) {
    override("parallel", name, function(original) function(...) serial_cluster())
  }
  # `parLapply` and all its relatives reach a node through these.
  methods <- list(
    sendData = function(node, data) {
      task <- data$data
      if (data$type != "EXEC") return()
      node$reply <- list(value = do.call(task$fun, task$args, quote = TRUE), tag = task$tag)
    },
    recvData = function(node) node$reply,
    closeNode = function(node) NULL
  )
  parallel <- asNamespace("parallel")
  for (name in names(methods)) registerS3method(name, "serial_node", methods[[name]], parallel)
  from_only_node <- function(cl) list(node = 1L, value = cl[[1L]]$reply)
  registerS3method("recvOneData", "serial_cluster", from_only_node, parallel)
}

# A cluster whose only node is this process.
serial_cluster <- function() {
  node <- structure(new.env(), class = "serial_node")
  structure(list(node), class = c("serial_cluster", "cluster"))
}
