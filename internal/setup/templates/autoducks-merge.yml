# Merges the pull requests that carry the ready label and pass every gate.
# Installing this file turns automatic merging on. Without it, people merge.
name: Autoducks merge

on: # zizmor: ignore[dangerous-triggers] No job runs the code or the artifacts of another run.
  workflow_run: {workflows: ["CI"], types: [completed]} # the names of your CI workflows
  check_suite: {types: [completed]} # CI outside GitHub Actions; if you have none, delete this line and the next
  status:
  pull_request: {types: [labeled, unlabeled, ready_for_review, closed]}
  pull_request_review: {types: [submitted, dismissed]}
  issue_comment: {types: [created]}
  schedule: [{cron: "37 */2 * * *"}] # finds what the events miss; init keeps your edits to this line
  workflow_dispatch:
    inputs:
      pull-request:
        description: Judge only this pull request (its number)
      about:
        description: Sweep as if this pull request (its number) had just become ready
      dry-run:
        description: Report what would happen, and change nothing
        type: boolean
        default: false

permissions: {}

jobs:
  sweep:
    name: Sweep
    # An event only wakes the sweep, which judges for itself. This saves runners, keeps strangers from using up the token's requests,
    # and leaves forks and Dependabot, whose runs get no secrets, to the schedule.
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' || github.actor != 'dependabot[bot]' && (
      (github.event.workflow_run.head_repository.full_name == github.repository && github.event.workflow_run.event != 'schedule' &&
        (github.event.workflow_run.event != 'push' || join(github.event.workflow_run.pull_requests.*.number) ||
        contains(fromJSON('["main"]'), github.event.workflow_run.head_branch))) ||
      join(github.event.check_suite.pull_requests.*.number) || contains(fromJSON('["main"]'), github.event.check_suite.head_branch) ||
      (github.event_name == 'status' && github.event.state != 'pending' && join(github.event.branches.*.name)) ||
      (github.event.pull_request.head.repo.full_name == github.repository &&
        (github.event.label.name == 'autoducks:merge-ready' || contains(github.event.pull_request.labels.*.name, 'autoducks:merge-ready')) &&
        !contains(fromJSON('["autoducks:held","autoducks:queued","autoducks:in-line"]'), github.event.label.name) &&
        (!github.event.pull_request.merged || contains(github.event.pull_request.labels.*.name, 'autoducks:queued')) &&
        (!github.event.review || github.event.review.state != 'commented' &&
        contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.review.author_association))) ||
      (github.event.issue.pull_request &&
        (contains(github.event.comment.body, '/approve') || contains(github.event.issue.labels.*.name, 'autoducks:held')) &&
        contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association)))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # Merges go one at a time. A newer sweep replaces one that waits, and then looks at everything.
    # A dry run, or a sweep of only one pull request, would not, so it has a group of its own.
    concurrency:
      group: autoducks-merge${{ (inputs.pull-request || inputs.dry-run) && github.run_id || '' }}
      cancel-in-progress: false
    permissions:
      actions: read # CI's workflow runs
      checks: read # CI's check runs
      statuses: read # CI's commit statuses
      contents: write # merge, and delete the branch
      issues: write # close the issue after a merge
      pull-requests: write # label and explain a hold
    outputs:
      again-in: ${{ steps.sweep.outputs.again-in }}
      merged: ${{ steps.sweep.outputs.merged }}
    steps:
      - id: sweep
        uses: org/autoducks-action/gate@v1
        with:
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
          discord-token: ${{ secrets.AUTODUCKS_DISCORD_TOKEN }}
          pull-request: ${{ inputs.pull-request }}
          dry-run: ${{ inputs.dry-run }}

  # Some waits end with no event, such as for a check that does not run again after an update. This starts one more sweep then.
  # That one asks for a further one only if it has merged something, so they cannot go on for ever.
  again:
    name: Sweep again
    needs: sweep
    if: >-
      !cancelled() && needs.sweep.result != 'skipped' && needs.sweep.outputs.again-in &&
      (github.event_name != 'workflow_dispatch' || inputs.about || needs.sweep.outputs.merged != '[]')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: write # start the next sweep
    steps:
      - id: autoducks-wake # By this id, the merge gates know that the step is no test.
        env:
          TOKEN: ${{ github.token }}
          REF: ${{ toJSON(github.event.repository.default_branch || github.ref_name) }}
          WAIT: ${{ needs.sweep.outputs.again-in }}
        run: |
          start() {
            curl -fsS --retry 3 -H "Authorization: Bearer $TOKEN" -d "{\"ref\": $REF, \"inputs\": {$2}}" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/workflows/${1##*/}/dispatches" || echo "$1 was not started."
          }
          sleep "$WAIT"
          start "${GITHUB_WORKFLOW_REF%%@refs/*}" ''
