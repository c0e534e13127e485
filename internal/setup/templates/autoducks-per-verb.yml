# Runs a coding agent on a trusted command, such as /execute, and follows up on its pull requests. Each verb has a job of its own.
# Install it in place of the usual autoducks.yml: with both, every command runs twice.
#
# Secrets:
#   ANTHROPIC_API_KEY       or CLAUDE_CODE_OAUTH_TOKEN.
#   AUTODUCKS_GITHUB_TOKEN  optional: a personal token, so that the agent's pull requests start CI unattended.
#   AUTODUCKS_ORG_TOKEN     optional: a read:org token, if the config names teams.
name: Autoducks

on: # zizmor: ignore[dangerous-triggers] No job runs the code or the artifacts of another run.
  issue_comment: {types: [created]}
  pull_request_review_comment: {types: [created]}
  pull_request_review: {types: [submitted]}
  issues: {types: [labeled]}
  workflow_run: {workflows: ["CI"], types: [completed]} # the names of your CI workflows
  push: {branches: ["main"]} # finds conflicts
  schedule: [{cron: "3 */2 * * *"}] # finds what the events miss; init keeps your edits to this line
  workflow_dispatch:
    inputs:
      agent:
        description: A verb, or agent NAME
        default: execute
        required: true
      issue_number:
        description: The number of the issue or pull request. Without one the run looks for work that is due.

permissions: {}

jobs:
  # This job fails when it refuses a command: never add continue-on-error here.
  # It succeeds when there is nothing to do, so every job below must test its outputs too.
  authorize:
    # This filter only saves runners. It passes new review threads, an answer to a question, a mention, a command on a later line,
    # and comments that start with a slash or any of Unicode's blanks (ASCII's sort before '!').
    # Bots get through to the step, which refuses those that the config does not allow. Forks and Dependabot get no secrets.
    if: >-
      (github.actor != 'dependabot[bot]' || github.event_name == 'schedule') &&
      (!github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository) && (
      contains(fromJSON('["workflow_dispatch", "schedule", "push", "pull_request"]'), github.event_name) ||
      (github.event.workflow_run.head_repository.full_name == github.repository && github.event.workflow_run.conclusion != 'cancelled' &&
      (startsWith(github.event.workflow_run.head_branch, 'feature') || startsWith(github.event.workflow_run.head_branch, 'fix'))) ||
      github.event.label.name == 'autoducks' ||
      github.event.review.state == 'changes_requested' || contains(github.event.review.body, '/') ||
      (github.event.review.state == 'commented' && startsWith(github.event.pull_request.body, '<!-- autoducks') &&
        github.event.sender.type == 'User') || contains(github.event.review.body, '@autoducks') ||
      (github.event.comment && github.event.sender.type == 'User' && !startsWith(github.event.comment.body, '<!--') && (
        contains(github.event.issue.labels.*.name, 'autoducks:question') || contains(github.event.comment.body, '@autoducks') ||
        contains(github.event.pull_request.labels.*.name, 'autoducks:question') ||
        contains(toJSON(github.event.comment.body), '\n/architect') || contains(toJSON(github.event.comment.body), '\n/engineer') ||
        contains(toJSON(github.event.comment.body), '\n/execute') || contains(toJSON(github.event.comment.body), '\n/fix') ||
        contains(toJSON(github.event.comment.body), '\n/review') || contains(toJSON(github.event.comment.body), '\n/ask') ||
        contains(toJSON(github.event.comment.body), '\n/resolve') || contains(toJSON(github.event.comment.body), '\n/agent') ||
        contains(toJSON(github.event.comment.body), '\n/defer') || contains(toJSON(github.event.comment.body), '\n/stop') ||
        contains(toJSON(github.event.comment.body), '\n/revert') || contains(toJSON(github.event.comment.body), '\n/close'))) || (
        contains(github.event.comment.body, '/') && (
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
      ))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
      checks: read # CI's check runs
      actions: read # CI's workflow runs and logs
    outputs:
      authorized: ${{ steps.gate.outputs.authorized }}
      agent: ${{ steps.gate.outputs.agent }}
      chain: ${{ steps.gate.outputs.chain }}
      issue: ${{ steps.gate.outputs.issue }}
      queue: ${{ steps.gate.outputs.queue }}
    steps:
      - id: gate
        uses: org/autoducks-action/authorize@v1
        with:
          fail-on-ignored: false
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
    # The group comes after the authorize job, so a stranger cannot displace a queued run.
    concurrency: &one-at-a-time
      group: autoducks-issue-${{ needs.authorize.outputs.queue }}
      cancel-in-progress: false
    permissions:
      contents: read # the config, CODEOWNERS and the code
      issues: write # answer, label and edit issues
      pull-requests: write # answer, label and review pull requests
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
    steps: &with-model
      - id: agent
        uses: org/autoducks-action@v1
        with:
          mode: run-agent
          pull-request: ${{ needs.authorize.outputs.issue }} # which one a pass has picked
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
      ready: ${{ contains('done no-change', steps.agent.outputs.outcome) && steps.agent.outputs.pull-request || '' }}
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
      actions: read # CI's workflow runs and logs
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
      ready: ${{ contains('done no-change', steps.agent.outputs.outcome) && steps.agent.outputs.pull-request || '' }}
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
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
      checks: read # CI's check runs
      actions: read # CI's workflow runs and logs
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
      ready: ${{ contains('done no-change', steps.agent.outputs.outcome) && steps.agent.outputs.pull-request || '' }}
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
      ready: ${{ contains('done no-change', steps.agent.outputs.outcome) && steps.agent.outputs.pull-request || '' }}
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
    steps:
      - id: agent
        uses: org/autoducks-action@v1
        with:
          mode: run-agent
          pull-request: ${{ needs.authorize.outputs.issue }}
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
    steps:
      - id: agent
        uses: org/autoducks-action@v1
        with:
          mode: run-agent
          pull-request: ${{ needs.authorize.outputs.issue }}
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
    steps:
      - id: agent
        uses: org/autoducks-action@v1
        with:
          mode: run-agent
          pull-request: ${{ needs.authorize.outputs.issue }}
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
      actions: read # notice a stop that came while a run started by hand waited
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
    steps:
      - id: agent
        uses: org/autoducks-action@v1
        with:
          mode: run-agent
          pull-request: ${{ needs.authorize.outputs.issue }}
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}

  last: # speaks for a job that was dropped or killed, and starts the work that is due next
    needs:
      - authorize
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
    if: >-
      always() && needs.authorize.result == 'success' && needs.authorize.outputs.queue != '' &&
      (contains(needs.*.outputs.backlog, 'true') || join(needs.*.outputs.ready, '') ||
          (contains(needs.*.result, 'cancelled') || contains(needs.*.result, 'failure')) && !join(needs.*.outputs.outcome, ''))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions: {contents: read, issues: write, pull-requests: write, actions: write, checks: read}
    steps:
      - if: >-
          (contains(needs.*.result, 'cancelled') || contains(needs.*.result, 'failure')) && !join(needs.*.outputs.outcome, '')
        uses: org/autoducks-action/authorize@v1
        with: {dropped: true, fail-on-ignored: false, org-token: "${{ secrets.AUTODUCKS_ORG_TOKEN }}",
               github-token: "${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}"}
      - id: autoducks-wake # By this id, the merge gates know that the step is no test.
        env:
          TOKEN: ${{ github.token }}
          REF: ${{ toJSON(github.event.repository.default_branch || github.ref_name) }}
          BACKLOG: ${{ contains(needs.*.outputs.backlog, 'true') }}
          READY: ${{ join(needs.*.outputs.ready, '') }}
        run: |
          start() {
            curl -fsS --retry 3 -H "Authorization: Bearer $TOKEN" -d "{\"ref\": $REF, \"inputs\": {$2}}" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/workflows/${1##*/}/dispatches" || echo "$1 was not started."
          }
          if [ "$BACKLOG" = true ]; then start "${GITHUB_WORKFLOW_REF%%@refs/*}" ''; fi
          if [ -n "$READY" ]; then start autoducks-merge.yml "\"about\": \"$READY\""; fi
