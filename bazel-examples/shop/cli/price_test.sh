#!/bin/sh
set -eux
price=$1

[ "$("$price" 500 2 FR)" = 1200 ]
"$price" 2>&1 | grep '^usage:'
