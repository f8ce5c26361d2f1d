"""The kernel kind: one step of a Markov chain, judged exactly from exact starts."""
