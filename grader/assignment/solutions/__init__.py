"""Exercises that are a function or a variable in the lecturer's own document.

The document's code never runs in the judge. `solution_file` selects what one name needs, and
`workers` runs that. `given_data` finds its data, `cases` its arguments, and `kinds` what sort of
thing it does. `extra_case` adds a case, and `sheet_data` other data for a variable, both from
`nearby_values`. `observing` gathers all this, and `declaring` makes one of the ordinary kinds of
exercise from it.
"""
