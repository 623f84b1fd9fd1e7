"""What a sensor may give. A port's number for one is its place here, so new ones go at the end."""

# The bytes of one value, or of one pixel.
SIZES = (
    ("int8", 1),
    ("uint8", 1),
    ("int16", 2),
    ("int16be", 2),
    ("uint16", 2),
    ("int32", 4),
    ("rgb565", 2),
    ("rgb565be", 2),
    ("rgb888", 3),
    ("grey", 1),
    ("yuv422", 2),
)
