#!/bin/sh
# Prints its argument as a heading.
printf '== %s ==\n' "$1"
