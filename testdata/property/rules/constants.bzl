LIBRARY_VERSION = 0  # flip

FLAVOURS = {"fast": 0}  # flip

CHECKS = 1 + 0  # flip

BOARD = "//platforms:p0"  # flip
