#!/bin/sh
# Counts the lines of an nginx access log by ten seconds, request and status.
awk '{ print substr($4, 14, 7) "0", substr($6, 2), $7, $9 }' restricted/access.log | sort | uniq -c
