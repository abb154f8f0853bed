#!/bin/sh
set -eux
redact=$1

[ "$(echo 'card 0000111122223333' | "$redact")" = 'card ****3333' ]
[ "$(echo 'order 1042' | "$redact")" = 'order 1042' ]
