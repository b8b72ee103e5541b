#!/usr/bin/env bash
# Usage: replay.sh [OPTION OF VERIFY ...] <commits
#
# Checks out each commit in the present clone, and prints the commit and what `ralph verify --json` makes of it, on one
# line. SETUP is a command to run after each checkout. Use a clone that holds no work of yours.
set -euo pipefail

while read -r commit; do
  git checkout --quiet --detach "$commit"
  sh -c "${SETUP:-true}" </dev/null >&2
  verdict=$(ralph verify --since HEAD^ --json "$@" </dev/null) || true
  echo "$commit ${verdict//$'\n'/}"
done
