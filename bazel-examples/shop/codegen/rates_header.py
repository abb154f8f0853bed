import sys

from codegen import rates

if __name__ == "__main__":
    sys.stdout.write(rates.header(sys.stdin))
