"""The sampler kind: independent draws from a law, judged by the battery."""
