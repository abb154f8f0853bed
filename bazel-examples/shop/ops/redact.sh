#!/bin/sh
# Hides all but the last four digits of the card numbers in a log.
exec sed -E 's/[0-9]{12}([0-9]{4})/****\1/g'
