#!/bin/sh
# Usage: render.sh FORMATTER TITLE PAGE WORD_COUNT SOURCE...
set -eu
formatter=$1 title=$2 page=$3 words=$4
shift 4

{
  "$formatter" "$title"
  cat "$@"
} >"$page"
echo "words: $(cat "$@" | wc -w | tr -d ' ')." >"$words"
