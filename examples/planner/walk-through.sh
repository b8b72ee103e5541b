#!/bin/sh
# Takes a goal through the planner in a temporary folder, with a scripted stand-in for the agent.
set -eu

example=$(cd "$(dirname "$0")" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$example/scripted-agent.sh" "$folder/agent.sh"
mkdir "$folder/greeter"
cd "$folder/greeter"

export GIT_AUTHOR_NAME=example GIT_AUTHOR_EMAIL=example@example.com
export GIT_COMMITTER_NAME=example GIT_COMMITTER_EMAIL=example@example.com
printf '[agent]\ncommand = "sh ../agent.sh"\n' > ralph.toml

ralph-planner --yes --no-tui --budget 5 "A script that greets people by name"
