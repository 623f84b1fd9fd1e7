"""The record of `function` and `special`. Places count floats, and parameters are a float's bits."""

from ..record import ARGUMENTS

KIND_AT = ARGUMENTS
Y_AT = ARGUMENTS + 1
X_AT = ARGUMENTS + 2
OPERAND_AT = ARGUMENTS + 3  # stands in for FIRST, unless it is negative
COUNT = ARGUMENTS + 4
CHUNK = ARGUMENTS + 5  # floats in a row
FIRST = ARGUMENTS + 6
SECOND = ARGUMENTS + 7
