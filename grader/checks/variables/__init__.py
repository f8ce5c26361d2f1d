"""Variables: what a document leaves behind, judged as a function of its inputs would be."""
