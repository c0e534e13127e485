# Replays this repository's last fixes, each on a runner of its own, and reports what the action would have made of them.
# It writes nothing to the repository. Start it from the Actions tab.
name: Autoducks eval
on:
  workflow_dispatch:
    inputs:
      budget: {description: "The most that the whole run may spend, in US dollars", type: number, required: true}
      tasks: {description: How many fixes to replay, type: number, default: 10}
      options: {description: "More options, such as --model sonnet,opus", type: string}
permissions: {}

jobs:
  find:
    runs-on: ubuntu-latest
    permissions: {contents: read, issues: read, pull-requests: read}
    outputs:
      matrix: ${{ steps.share.outputs.matrix }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: org/autoducks-action@v1
        env:
          GH_TOKEN: ${{ github.token }}
        with:
          mode: eval
          args: --list --tasks ${{ inputs.tasks }} ${{ inputs.options }}
      - id: share
        name: Give each task an equal share of the budget
        env:
          BUDGET: ${{ inputs.budget }}
        run: |
          matrix=$(jq -c --argjson usd "$BUDGET" '.data | length as $n | map({commit, budget: ($usd / $n)})' autoducks-eval/tasks.json)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: {name: tasks, path: autoducks-eval}

  attempt:
    needs: find
    strategy:
      fail-fast: false
      max-parallel: 5 # More would meet the model's rate limit sooner.
      matrix:
        include: ${{ fromJSON(needs.find.outputs.matrix) }}
    runs-on: ubuntu-latest
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: {name: tasks, path: autoducks-eval}
      - uses: org/autoducks-action@v1
        with:
          mode: eval
          args: --only ${{ matrix.commit }} --budget ${{ matrix.budget }} ${{ inputs.options }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: task-${{ matrix.commit }}
          path: | # Every job has the same list of tasks, and two downloads must not write one file.
            autoducks-eval
            !autoducks-eval/tasks.json
            !autoducks-eval/commits
          overwrite: true

  report:
    needs: [find, attempt]
    if: ${{ !cancelled() && needs.find.result == 'success' }}
    runs-on: ubuntu-latest
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: {pattern: task*, merge-multiple: true, path: autoducks-eval}
      - uses: org/autoducks-action@v1
        with:
          mode: eval
          args: --report --tasks ${{ inputs.tasks }} ${{ inputs.options }}
