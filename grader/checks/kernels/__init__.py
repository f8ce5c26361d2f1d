"""The kernel kind: one step of a Markov chain, judged by many chains from exact starts."""
