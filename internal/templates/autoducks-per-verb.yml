# Runs a coding agent when a trusted person comments a command, such as /execute. Each verb has a job of its own.
# Install it in place of the usual autoducks.yml: with both, every command runs twice.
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
        default: execute
        options:
          - architect
          - engineer
          - execute
          - fix
          - review
          - ask
          - resolve
          - agent
          - defer
          - stop
          - revert
          - close
      issue_number:
        description: The number of the issue or pull request
        required: true

permissions: {}

jobs:
  # The gate. It fails unless the command is authorized, and that keeps every job below from
  # starting. So a failed run is how a refusal looks: never add continue-on-error here.
  authorize:
    # This filter only saves runners, and leaves other tools' commands alone. It passes comments that
    # name a verb, in any letter case, and start with a slash or any of Unicode's blanks (ASCII's sort before '!').
    # After adding an alias or a namespace to your config, add its `contains` line or run `autoducks init --force`.
    # Bots get through to the gate, which refuses those that the config does not allow.
    if: >-
      github.event_name == 'workflow_dispatch' || (
        (
          contains(github.event.comment.body, '/architect') ||
          contains(github.event.comment.body, '/design') ||
          contains(github.event.comment.body, '/engineer') ||
          contains(github.event.comment.body, '/tactics') ||
          contains(github.event.comment.body, '/execute') ||
          contains(github.event.comment.body, '/run') ||
          contains(github.event.comment.body, '/work') ||
          contains(github.event.comment.body, '/fix') ||
          contains(github.event.comment.body, '/rework') ||
          contains(github.event.comment.body, '/review') ||
          contains(github.event.comment.body, '/ask') ||
          contains(github.event.comment.body, '/resolve') ||
          contains(github.event.comment.body, '/agent') ||
          contains(github.event.comment.body, '/defer') ||
          contains(github.event.comment.body, '/stop') ||
          contains(github.event.comment.body, '/revert') ||
          contains(github.event.comment.body, '/close')
        ) && (
          startsWith(github.event.comment.body, '/') ||
          github.event.comment.body < '!' ||
          startsWith(github.event.comment.body, fromJSON('"\u0085"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u00a0"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u1680"')) ||
          (github.event.comment.body > fromJSON('"\u2000"') && github.event.comment.body < fromJSON('"\u200c"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u2028"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u2029"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u202f"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u205f"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u3000"')) ||
          startsWith(github.event.comment.body, fromJSON('"\ufeff"'))
        )
      )
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    outputs:
      authorized: ${{ steps.gate.outputs.authorized }}
      agent: ${{ steps.gate.outputs.agent }}
      chain: ${{ steps.gate.outputs.chain }}
      issue: ${{ steps.gate.outputs.issue }}
    steps:
      - id: gate
        uses: org/autoducks-action@v1
        with:
          mode: authorize
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}

  # One job for each verb, with only the permissions and secrets that the verb needs.
  # A chain (#auto:) runs in one job: its first verb's, or execute's if it needs to push.
  architect:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'architect' &&
      !contains(needs.authorize.outputs.chain, 'execute')
    runs-on: ubuntu-latest
    timeout-minutes: &minutes 60 # keep it above limits.minutes_per_run
    # The group is behind the gate, so a stranger cannot displace a queued run.
    concurrency: &one-at-a-time
      group: autoducks-issue-${{ needs.authorize.outputs.issue }}
      cancel-in-progress: false
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps: &with-model
      - id: agent
        uses: org/autoducks-action@v1
        with:
          mode: run-agent
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}

  engineer:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'engineer' &&
      !contains(needs.authorize.outputs.chain, 'execute')
    runs-on: ubuntu-latest
    timeout-minutes: *minutes
    concurrency: *one-at-a-time
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps: *with-model

  execute:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent != 'fix' && needs.authorize.outputs.agent != 'resolve' && needs.authorize.outputs.agent != 'agent' &&
      contains(needs.authorize.outputs.chain, 'execute')
    runs-on: ubuntu-latest
    timeout-minutes: *minutes
    concurrency: *one-at-a-time
    permissions:
      contents: write # push the branch, and mark a draft ready
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps: *with-model

  fix:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'fix'
    runs-on: ubuntu-latest
    timeout-minutes: *minutes
    concurrency: *one-at-a-time
    permissions:
      contents: write # push the branch, and mark a draft ready
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
      checks: read # CI's check runs
      statuses: read # CI's commit statuses
    steps: *with-model

  review:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'review' &&
      !contains(needs.authorize.outputs.chain, 'execute')
    runs-on: ubuntu-latest
    timeout-minutes: *minutes
    concurrency: *one-at-a-time
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps: *with-model

  ask:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'ask' &&
      !contains(needs.authorize.outputs.chain, 'execute')
    runs-on: ubuntu-latest
    timeout-minutes: *minutes
    concurrency: *one-at-a-time
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps: *with-model

  resolve:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'resolve'
    runs-on: ubuntu-latest
    timeout-minutes: *minutes
    concurrency: *one-at-a-time
    permissions:
      contents: write # push the branch, and mark a draft ready
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps: *with-model

  agent:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'agent'
    runs-on: ubuntu-latest
    timeout-minutes: *minutes
    concurrency: *one-at-a-time
    permissions:
      contents: write # push the branch, and mark a draft ready
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps: *with-model

  defer:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'defer'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: *one-at-a-time
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: run-agent
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}

  stop:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'stop'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: *one-at-a-time
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: run-agent
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}

  revert:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'revert'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: *one-at-a-time
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: run-agent
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}

  close:
    needs: authorize
    if: >-
      needs.authorize.outputs.authorized == 'true' && needs.authorize.outputs.agent == 'close'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: *one-at-a-time
    permissions:
      contents: write # delete the branches
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
    steps:
      - uses: org/autoducks-action@v1
        with:
          mode: run-agent
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
