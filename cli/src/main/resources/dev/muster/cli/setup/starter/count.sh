# An agent gets its request as JSON on stdin, and prints its output. Any language will do.
set -eu
file=$(sed -n 's/.*"file": *"\([^"]*\)".*/\1/p')
lines=$(wc -l <"$file")
words=$(wc -w <"$file")
printf '{"lines": %d, "words": %d}\n' "$((lines))" "$((words))"
