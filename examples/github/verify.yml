# Fails a pull request whose tests or guardrails fail, or that weakens the tests or the plan.
# It needs no agent and no key.
#
# Copy this file to .github/workflows/, and set in the repository's settings:
#   variable RALPH_REPOSITORY   the git URL to install ralph from
#   variable RALPH_REVISION     a commit or tag there (optional; else its default branch)
name: Verify

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - name: Install ralph
        env:
          REPOSITORY: ${{ vars.RALPH_REPOSITORY }}
          REVISION: ${{ vars.RALPH_REVISION }}
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked \
            --git "${REPOSITORY:?set the variable RALPH_REPOSITORY}" ${REVISION:+--rev "$REVISION"} ralph-gate
      - uses: actions/checkout@v5
        with:
          # ralph compares with the base, and takes the gates' settings from there.
          fetch-depth: 0
          persist-credentials: false

      # Install what the project's tests need here.

      # The tasks gate is left out, since one pull request seldom finishes the whole plan.
      - run: ralph verify --since "origin/$GITHUB_BASE_REF" --only tests,guardrails,git,integrity
