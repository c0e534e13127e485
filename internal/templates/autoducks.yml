# Runs a coding agent when a trusted person comments /execute on an issue.
#
# Secrets:
#   ANTHROPIC_API_KEY       or CLAUDE_CODE_OAUTH_TOKEN.
#   AUTODUCKS_GITHUB_TOKEN  optional: a personal token, so that the agent's pull requests start CI unattended.
#   AUTODUCKS_ORG_TOKEN     optional: a read:org token, if the config names teams.
name: Autoducks

on:
  issue_comment:
    types: [created]
  workflow_dispatch:
    inputs:
      agent:
        description: What to do
        type: choice
        options: [execute]
      issue_number:
        description: The issue's number
        required: true

permissions: {}

jobs:
  # The gate. It fails unless the command is authorized, and that keeps every job below from
  # starting. So a failed run is how a refusal looks: never add continue-on-error here.
  authorize:
    name: Authorize
    # This filter only saves runners, and leaves other tools' commands alone. It passes comments that
    # name a verb, in any letter case, and start with a slash or a blank, visible or not.
    # Add a `contains` line for each alias in your config, or for its namespace, such as '/quack'.
    # Bots get through to the gate, which refuses those that the config does not allow.
    if: >-
      github.event_name == 'workflow_dispatch' || (
        (
          contains(github.event.comment.body, '/execute') ||
          contains(github.event.comment.body, '/run') ||
          contains(github.event.comment.body, '/work')
        ) && (
          startsWith(github.event.comment.body, '/') ||
          startsWith(github.event.comment.body, ' ') ||
          startsWith(github.event.comment.body, fromJSON('"\t"')) ||
          startsWith(github.event.comment.body, fromJSON('"\r"')) ||
          startsWith(github.event.comment.body, fromJSON('"\n"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u00a0"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u200b"')) ||
          startsWith(github.event.comment.body, fromJSON('"\ufeff"'))
        )
      )
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read # the config and CODEOWNERS
      issues: write # answer a refused command
      pull-requests: write # the same, on a pull request
    outputs:
      agent: ${{ steps.gate.outputs.agent }}
      issue: ${{ steps.gate.outputs.issue }}
    steps:
      - id: gate
        uses: org/autoducks-action@v1
        with:
          mode: authorize
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}

  # One job for each verb, with only the permissions and secrets that the verb needs.
  execute:
    name: Execute
    needs: authorize
    if: needs.authorize.outputs.agent == 'execute'
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep it above limits.minutes_per_run
    # One run for each issue at a time. The group is behind the gate, so a stranger cannot displace a queued run.
    concurrency:
      group: autoducks-issue-${{ needs.authorize.outputs.issue }}
      cancel-in-progress: false
    permissions:
      contents: write # push the branch
      issues: write # report progress and file review findings
      pull-requests: write # open, review and label the pull request
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: run-agent
          agent: execute
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
