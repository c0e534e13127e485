# Runs a coding agent on a trusted command, such as /execute, and follows up on its pull requests. It needs one of the two model secrets.
# Optional: AUTODUCKS_GITHUB_TOKEN lets its pull requests start CI unattended, and AUTODUCKS_ORG_TOKEN reads teams.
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
      agent: {description: "A verb, or agent NAME", default: execute, required: true}
      issue_number: {description: The number of the issue or pull request. Without one the run looks for work that is due.}
permissions: {}

jobs:
  # A refusal fails this job, and then no other job starts: never add continue-on-error here.
  authorize:
    # This only saves runners. Forks and Dependabot get no secrets. A comment passes if it answers a question, mentions the action,
    # has a command on a later line (which gets a hint), or starts with / or a blank, which sorts before ! or after ~.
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
      contains(github.event.comment.body, '/') && (startsWith(github.event.comment.body, '/') ||
      github.event.comment.body < '!' || github.event.comment.body > '~')))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions: {contents: read, issues: write, pull-requests: write, checks: read, actions: read}
    outputs: {job: "${{ steps.gate.outputs.job }}", issue: "${{ steps.gate.outputs.issue }}", queue: "${{ steps.gate.outputs.queue }}"}
    steps:
      - id: gate
        uses: org/autoducks-action/authorize@v1
        with:
          fail-on-ignored: false
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}

  advise: # calls a model, and cannot push
    needs: authorize
    if: needs.authorize.outputs.job == 'advise'
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep it above limits.minutes_per_run
    concurrency: autoducks-issue-${{ needs.authorize.outputs.queue }}
    permissions: {contents: read, issues: write, pull-requests: write, actions: read}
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
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}

  develop: # calls a model, and pushes its work to a branch
    needs: authorize
    if: needs.authorize.outputs.job == 'develop'
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep it above limits.minutes_per_run
    concurrency: autoducks-issue-${{ needs.authorize.outputs.queue }}
    permissions: {contents: write, issues: write, pull-requests: write, checks: read, statuses: read, actions: read}
    outputs:
      outcome: ${{ steps.agent.outputs.outcome }}
      backlog: ${{ steps.agent.outputs.backlog }}
      ready: ${{ contains('done no-change', steps.agent.outputs.outcome) && steps.agent.outputs.pull-request || '' }}
    steps:
      - id: agent
        uses: org/autoducks-action@v1
        with:
          mode: run-agent
          pull-request: ${{ needs.authorize.outputs.issue }}
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}

  clean-up: # stops, undoes or closes work, and has no model key
    needs: authorize
    if: needs.authorize.outputs.job == 'clean-up'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: autoducks-issue-${{ needs.authorize.outputs.queue }}
    permissions: {contents: write, issues: write, pull-requests: write, actions: read}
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
    needs: [authorize, advise, develop, clean-up]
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
