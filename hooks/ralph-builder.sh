#!/bin/sh
# Runs `ralph hook --v1`, for settings that name this script.
# It repeats ralph-v2.sh so that either still works when copied alone.

# Settings often name a link to this script.
script=$(readlink -f "$0" 2>/dev/null) || script=$0
case $script in */*) checkout=${script%/*}/.. ;; *) checkout=.. ;; esac

for ralph in "$(command -v ralph)" "${HOME-}/.local/bin/ralph" "${HOME-}/.cargo/bin/ralph" \
    "$checkout/target/release/ralph" "$checkout/target/debug/ralph"; do
    if [ -f "$ralph" ] && [ -x "$ralph" ]; then
        exec "$ralph" hook --v1 "$@"
    fi
done

echo '{"systemMessage":"ralph is not installed, so nothing checked this stop. Run ./install.sh in a checkout of ralph."}'
