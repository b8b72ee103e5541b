#!/bin/sh
# Runs `ralph hook`, for settings that name this script. New set-ups use `ralph init`.

# Settings often name a link to this script.
script=$(readlink -f "$0" 2>/dev/null) || script=$0
case $script in */*) checkout=${script%/*}/.. ;; *) checkout=.. ;; esac

for ralph in "$(command -v ralph)" "${HOME-}/.local/bin/ralph" "${HOME-}/.cargo/bin/ralph" \
    "$checkout/target/release/ralph" "$checkout/target/debug/ralph"; do
    if [ -f "$ralph" ] && [ -x "$ralph" ]; then
        exec "$ralph" hook "$@"
    fi
done

echo '{"systemMessage":"ralph is not installed, so nothing checked this stop. Run ./install.sh in a checkout of ralph."}'
