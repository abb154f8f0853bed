LIBRARY_VERSION = 0  # version

FLAVOURS = {"fast": 0}  # flavour

CHECKS = 1 + 0 % 2  # checks
