#!/usr/bin/env bash
# Measures one thing on this machine. The request arrives as JSON on stdin, and stdout is the
# report's output. A measurement that cannot be made exits with 3, which Muster reports as a gap.
set -uo pipefail
export LC_ALL=C
request=$(cat)

# Prints a field of the request's input. The inputs are flat, so this needs no JSON parser.
field() {
  local pattern="\"$1\": *\"?([^\",}]*)"
  [[ ${request#*\"input\":} =~ $pattern ]] && echo "${BASH_REMATCH[1]}"
}

gap() {
  echo "$1" >&2
  exit 3
}

# Each check prints the percentage in use, then what that is a percentage of.
disk() {
  df -Pk -- "$(field path || echo /)" |
    awk 'NR == 2 && $3 + $4 > 0 { printf "%.0f %.1f GiB\n", 100 * $3 / ($3 + $4), ($3 + $4) / 1048576 }'
}

memory() {
  awk '/^MemTotal:/ { total = $2 } /^MemAvailable:/ { free = $2 }
       END { if (total && free) printf "%.0f %.1f GiB\n", 100 * (1 - free / total), total / 1048576 }' /proc/meminfo
}

load() {
  uptime | sed 's/.*load averages*: *//' |
    awk -v cores="$(getconf _NPROCESSORS_ONLN)" '/^[0-9]/ && cores > 0 { printf "%.0f %d cores\n", 100 * $1 / cores, cores }'
}

check=$(field check)
limit=$(field limit_percent)
[[ $check =~ ^(disk|memory|load)$ ]] || gap "input.check must be disk, memory or load"
[[ $limit =~ ^[0-9]{1,6}$ ]] || gap "input.limit_percent must be a whole number"

read -r used total < <("$check") || gap "$check could not be measured on this machine"
((used <= 10#$limit)) && state=healthy || state="over its limit"

printf '{"state": "%s", "used_percent": %d, "of": "%s"}\n' "$state" "$used" "$total"
