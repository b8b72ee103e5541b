# Fails a pull request whose tests or guardrails fail, or that weakens the tests or the plan.
# It needs no agent and no key.
#
# Copy this file to .github/workflows/, and fill in `env` below.
#
# To allow a finding, a maintainer approves the pull request with a line such as
#   ralph allow removed-3fa9c1d2
# in the review, and runs the failed job again. The key is in the job's log. It counts only from someone with write
# access who is not the author, and only until the next push.
#
# A pull request runs its own copy of this file, so protect .github/ with CODEOWNERS or a ruleset.
name: Verify

on: pull_request

permissions:
  contents: read
  pull-requests: read

# These stand here because a pull request from a fork gets none of the repository's variables.
env:
  # The git URL to install ralph from.
  RALPH_REPOSITORY: ""
  # A commit or tag there (optional; else its default branch).
  RALPH_REVISION: ""

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - name: Install ralph
        env:
          REPOSITORY: ${{ env.RALPH_REPOSITORY || vars.RALPH_REPOSITORY }}
          REVISION: ${{ env.RALPH_REVISION || vars.RALPH_REVISION }}
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked \
            --git "${REPOSITORY:?fill in RALPH_REPOSITORY in this workflow file}" ${REVISION:+--rev "$REVISION"} ralph-gate
      # This comes before the checkout, so that none of the branch's code runs beside the token.
      - name: Read the findings that a maintainer allowed
        id: allowed
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          # Of a review's text, only what has the shape of a key leaves jq.
          gh api --paginate "repos/$GITHUB_REPOSITORY/pulls/$NUMBER/reviews" | jq -r '
            .[] | select(.state == "APPROVED" and .commit_id == env.COMMIT and .user.login != env.AUTHOR)
            | .user.login as $reviewer | (.body // "") | splits("\r?\n")
            | capture("^ralph allow (?<key>[a-z][a-z0-9-]*) *$") | "\($reviewer) \(.key)"' > "$RUNNER_TEMP/asked"
          keys=
          while read -r reviewer key; do
            case $(gh api "repos/$GITHUB_REPOSITORY/collaborators/$reviewer/permission" --jq .permission) in
              admin | write) keys="$keys $key" ;;
            esac
          done < "$RUNNER_TEMP/asked"
          echo "keys=$keys" >> "$GITHUB_OUTPUT"
      - uses: actions/checkout@v5
        with:
          # ralph compares with the base, and takes the gates' settings from there.
          fetch-depth: 0
          persist-credentials: false

      # Install what the project's tests need here.

      # The tasks gate is left out, since one pull request seldom finishes the whole plan.
      - name: Verify
        shell: bash
        env:
          KEYS: ${{ steps.allowed.outputs.keys }}
        run: |
          allow=()
          for key in $KEYS; do allow+=(--allow "$key"); done
          ralph verify --since "origin/$GITHUB_BASE_REF" --only tests,guardrails,git,integrity,proof,checks "${allow[@]}"
