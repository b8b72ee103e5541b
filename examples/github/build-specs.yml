# Builds each open spec on a machine of its own, with its own branch and budget.
#
# Copy this file to .github/workflows/, and set in the repository's settings:
#   variable RALPH_REPOSITORY   the git URL to install ralph from
#   variable RALPH_REVISION     a commit or tag there (optional; else its default branch)
#   secret   ANTHROPIC_API_KEY
name: Build specs

on:
  workflow_dispatch:
    inputs:
      budget:
        description: Dollars that each spec may spend
        default: "10"
        required: true

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    outputs:
      specs: ${{ steps.list.outputs.specs }}
    steps:
      - name: Build ralph
        env:
          REPOSITORY: ${{ vars.RALPH_REPOSITORY }}
          REVISION: ${{ vars.RALPH_REVISION }}
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --root "$RUNNER_TEMP/ralph" \
            --git "${REPOSITORY:?set the variable RALPH_REPOSITORY}" ${REVISION:+--rev "$REVISION"} ralph-gate
          echo "$RUNNER_TEMP/ralph/bin" >> "$GITHUB_PATH"
      - uses: actions/upload-artifact@v4
        with:
          name: ralph
          path: ${{ runner.temp }}/ralph/bin
          overwrite: true
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: List the specs that are neither done nor blocked
        id: list
        shell: bash
        run: |
          specs=$(ralph spec list --json | jq -c 'map(select(.status | IN("not_started", "in_progress")).name)')
          echo "specs=$specs" >> "$GITHUB_OUTPUT"

  build:
    needs: list
    if: needs.list.outputs.specs != '[]'
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        spec: ${{ fromJSON(needs.list.outputs.specs) }}
    runs-on: ubuntu-latest
    # Above --max-time, so that ralph ends the run and the last steps have time.
    timeout-minutes: 150
    permissions:
      contents: write
    env:
      SPEC: ${{ matrix.spec }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          # The agent runs any command, so the token that can push is not left in the checkout.
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: ralph
          path: ${{ runner.temp }}/bin
      - name: Install ralph and the agent
        run: |
          chmod +x "$RUNNER_TEMP"/bin/*
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          npm install --global @anthropic-ai/claude-code

      # Install what the project's tests need here.

      - name: Start the spec's branch
        id: branch
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          branch="ralph/$GITHUB_RUN_NUMBER-$GITHUB_RUN_ATTEMPT/${SPEC//[^[:alnum:]_-]/-}"
          git switch --create "$branch"
          echo "name=$branch" >> "$GITHUB_OUTPUT"
      - name: Build the spec
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          BUDGET: ${{ inputs.budget }}
        # With exec, a cancelled job's signal reaches ralph, which ends the agent and saves the run.
        run: exec ralph build --spec "$SPEC" --budget "$BUDGET" --max-time 2h
      - name: Report
        if: always() && steps.branch.outcome == 'success'
        run: ralph report >> "$GITHUB_STEP_SUMMARY"
      - name: Commit what is left, and bundle the branch
        if: always() && steps.branch.outcome == 'success'
        run: |
          git add --all
          git diff --cached --quiet || git commit --no-verify --message "Keep unverified work on $SPEC"
          if [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ]; then
            git bundle create "$RUNNER_TEMP/work.bundle" "$GITHUB_SHA..HEAD"
          fi
      # The job's token cannot push a change to .github/workflows/, and the work is paid for all the same.
      # To get it: download the artifact, then `git fetch work.bundle HEAD:BRANCH`.
      - uses: actions/upload-artifact@v4
        if: always() && steps.branch.outcome == 'success'
        with:
          name: work-${{ github.run_attempt }}-${{ strategy.job-index }}
          path: ${{ runner.temp }}/work.bundle
          if-no-files-found: ignore
      - name: Push the branch, whatever the outcome
        if: always() && steps.branch.outcome == 'success'
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ steps.branch.outputs.name }}
        run: |
          gh auth setup-git
          git push --no-verify origin "HEAD:refs/heads/$BRANCH"
