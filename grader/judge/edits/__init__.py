"""The small edits that undo a slip, or make one, in Python and R alike."""
