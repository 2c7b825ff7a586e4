#!/bin/sh
# Gets {"order_number": N} on stdin, and prints that line of orders.csv as JSON.
number=$(sed -n 's/.*"order_number": *\([0-9]*\).*/\1/p')
awk -F, -v number="$number" '
  NR > 1 && $1 == number {
    printf "{\"status\": \"%s\", \"place\": \"%s\", \"arrives\": \"%s\"}\n", $2, $3, $4
    found = 1
  }
  END { if (!found) { print "There is no order " number "." > "/dev/stderr"; exit 1 } }
' orders.csv
