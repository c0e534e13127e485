# Merges the pull requests that carry the ready label and pass every gate.
# Installing this file turns automatic merging on. Without it, people merge.
name: Autoducks merge

on:
  schedule:
    - cron: "7,22,37,52 * * * *" # off the hour, when GitHub drops fewer scheduled runs
  workflow_dispatch:
    inputs:
      pull-request:
        description: Judge only this pull request (its number)
      dry-run:
        description: Report what would happen, and change nothing
        type: boolean
        default: false

permissions: {}

# One sweep at a time, and none is cut off in the middle of a merge.
concurrency:
  group: autoducks-merge
  cancel-in-progress: false

jobs:
  sweep:
    name: Sweep
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # CI's workflow runs
      checks: read # CI's check runs
      statuses: read # CI's commit statuses
      contents: write # merge, and delete the branch
      issues: write # close the issue after a merge
      pull-requests: write # label and explain a hold
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: gated-merge
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
          discord-token: ${{ secrets.AUTODUCKS_DISCORD_TOKEN }}
          pull-request: ${{ inputs.pull-request }}
          dry-run: ${{ inputs.dry-run }}
