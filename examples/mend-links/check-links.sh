#!/bin/sh
# Fails, and names them, if any relative link in the site leads to no file.
cd "$MUSTER_WORKSPACE" || exit 75

broken=$(find . -name '*.md' | sort | while read -r page; do
  grep -o ']([^):#]*[)#]' "$page" | sed 's/^](//; s/[)#]$//' | while read -r link; do
    [ -e "$(dirname "$page")/$link" ] || echo "${page#./} links to $link, which does not exist."
  done
done)

if [ -n "$broken" ]; then
  echo "$broken"
  exit 1
fi
echo "Every link leads to a file."
