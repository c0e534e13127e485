# Runs a coding agent when a trusted person comments a command, such as /execute. It needs one of the two model secrets.
# Optional: AUTODUCKS_GITHUB_TOKEN lets its pull requests start CI unattended, and AUTODUCKS_ORG_TOKEN reads teams.
name: Autoducks

on:
  issue_comment: {types: [created]}
  workflow_dispatch:
    inputs:
      agent: {description: The verb, default: execute, required: true}
      issue_number: {description: The number of the issue or pull request, required: true}

permissions: {}

jobs:
  # The gate. A refusal fails it, and then no other job starts: never add continue-on-error here.
  authorize:
    # This only saves runners. A command starts with a slash or a blank, and every blank sorts before ! or after ~.
    if: >-
      github.event_name != 'issue_comment' || (contains(github.event.comment.body, '/') &&
      (startsWith(github.event.comment.body, '/') || github.event.comment.body < '!' || github.event.comment.body > '~'))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions: {contents: read, issues: write, pull-requests: write}
    outputs: {job: "${{ steps.gate.outputs.job }}", issue: "${{ steps.gate.outputs.issue }}"}
    steps:
      - id: gate
        uses: org/autoducks-action@v1
        with:
          mode: authorize
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}

  advise: # calls a model, and cannot push
    needs: authorize
    if: needs.authorize.outputs.job == 'advise'
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep it above limits.minutes_per_run
    concurrency: autoducks-issue-${{ needs.authorize.outputs.issue }}
    permissions: {contents: read, issues: write, pull-requests: write}
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: run-agent
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}

  develop: # calls a model, and pushes its work to a branch
    needs: authorize
    if: needs.authorize.outputs.job == 'develop'
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep it above limits.minutes_per_run
    concurrency: autoducks-issue-${{ needs.authorize.outputs.issue }}
    permissions: {contents: write, issues: write, pull-requests: write, checks: read, statuses: read}
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: run-agent
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}

  clean-up: # undoes or closes work, and has no model key
    needs: authorize
    if: needs.authorize.outputs.job == 'clean-up'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: autoducks-issue-${{ needs.authorize.outputs.issue }}
    permissions: {contents: write, issues: write, pull-requests: write}
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: run-agent
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
