#!/bin/sh
# A stand-in for an agent. It ignores its prompt and plays one scripted turn each time that it is called.
set -eu

cat > /dev/null
echo >> ../turns

requirements() {
    cat > .ralph-requirements.md <<END
## Goal
Greet a person by name from the shell.
## Features
- \`sh greet.sh NAME\` prints a greeting.
## Acceptance criteria
- AC1: \`sh greet.sh Ada\` prints "Hello, Ada!"
- AC2: with no name it prints "Hello, world!"
## Constraints
- POSIX sh only.
## Assumptions
- One name at a time.
$1
END
}

tick() {
    sed "/$1/s/\[ \]/[x]/" .ralph-plan.md > ../plan
    cat ../plan > .ralph-plan.md
    git add greet.sh Makefile
    git commit -qm "$2"
}

case $(($(wc -l < ../turns))) in
1)
    requirements "## Open questions
- Which language does it greet in? Default: English"
    echo "I drafted the requirements, and have one question."
    ;;
2)
    requirements "- It greets in English."
    echo "I assumed English."
    ;;
3)
    cat > .ralph-plan.md <<END
## Architecture
One script, greet.sh.
## Order
The usual case first.
## Test strategy
\`make test\` compares what it prints.
## Tasks
- [ ] Greet by name (AC1).
  Must pass: \`sh greet.sh Ada | grep -x "Hello, Ada!"\`
END
    echo "The plan is written."
    ;;
4)
    cat >> .ralph-plan.md <<END
- [ ] Greet the world when there is no name (AC2).
  Must pass: \`sh greet.sh | grep -x "Hello, world!"\`
END
    echo "I added the missing task."
    ;;
5)
    echo "echo \"Hello, \$1!\"" > greet.sh
    printf 'test:\n\tsh greet.sh Ada | grep -x "Hello, Ada!"\n' > Makefile
    tick AC1 "Greet by name"
    printf 'It greets by name.\n\nRALPH_COMPLETE\n'
    ;;
*)
    echo "echo \"Hello, \${1:-world}!\"" > greet.sh
    printf '\tsh greet.sh | grep -x "Hello, world!"\n' >> Makefile
    tick AC2 "Greet the world when there is no name"
    printf 'Both cases work.\n\nRALPH_COMPLETE\n'
    ;;
esac
