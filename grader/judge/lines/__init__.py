"""Finds the faulty line of an answer that failed, by trying small edits until one mends it."""
