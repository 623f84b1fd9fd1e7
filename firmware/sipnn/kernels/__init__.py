"""The hot loops, in a subset of Python that runs as bytecode, as viper, or compiled by `sipnn build`."""
