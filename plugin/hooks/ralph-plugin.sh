#!/bin/sh
# Runs ralph's hook for the plugin. With --warn, it also says so if ralph is missing.

for ralph in "$(command -v ralph)" "${HOME-}/.local/bin/ralph" "${HOME-}/.cargo/bin/ralph"; do
    if [ -f "$ralph" ] && [ -x "$ralph" ]; then
        exec "$ralph" hook --on-request --plugin "${CLAUDE_PLUGIN_ROOT:-${0%/*}/..}"
    fi
done

# The client is still writing the event, and should not meet a closed pipe.
cat >/dev/null 2>&1
if [ "${1-}" = --warn ]; then
    echo '{"systemMessage":"ralph is not installed, so its plugin supervises nothing. Run ./install.sh in a checkout of ralph."}'
fi
