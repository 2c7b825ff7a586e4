#!/usr/bin/env bash
# Reads a request on stdin, and gives its ticket to the team whose words it uses most.
set -euo pipefail
ticket=$(grep -oE '"(subject|body)":"([^"\\]|\\.)*"')

count() { { grep -oiE "\\b($1)" <<<"$ticket" || true; } | wc -l; }

team=other
best=0
while read -r name words; do
  score=$(count "$words")
  if ((score > best)); then team=$name best=$score; fi
done <<'TEAMS'
billing   invoice|charge|refund|payment|card|price|subscription
shipping  parcel|deliver|courier|tracking|shipped|arrive|address
technical error|crash|password|log in|login|bug|timeout|app\b
TEAMS

urgent=false
if (($(count 'urgent|today|immediately|cannot work|is down') > 0)); then urgent=true; fi
printf '{"team": "%s", "urgent": %s}\n' "$team" "$urgent"
