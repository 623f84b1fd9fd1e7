"""`layers/` builds records, these modules check them, and the kernel of the same name runs them.

An int8 operation states ITEMS (the bytes of an element of its output, then of each input), BANDS (whether
it can work row by row), IN_PLACE (whether the output may overwrite an input of its size) and
`needs(y, x, ..., ids...)`, which refuses bad values and returns the bytes of scratch, the bytes of a unit of
weights and the number of units. The arguments of `needs` after the shapes are the layer's `.param` ids.
With SLIDES, the first eight of those describe a sliding window, which the proof checks itself.
The planner fuses one that SLIDES, or has BANDS and either IN_PLACE or ROW_FOR_ROW: a row of its output
reads only that row of each input, or an input's only row.

Any other operation has `check(bounds, fields...)`. With ON_STATE, its kernel gets the net's state in place of
weights. One that needs the interpreter has `bind(net)`, which returns what to call in place of a kernel.

If an operation SLIDES or is DIVISIBLE, a compiled kernel may get fewer units than are at hand, so that a
step stays short.
"""
