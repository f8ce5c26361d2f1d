"""The kinds of exercise: how each is declared, compiled and judged."""
