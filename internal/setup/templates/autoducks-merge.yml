# Merges the pull requests that carry the ready label and pass every gate.
# Installing this file turns automatic merging on. Without it, people merge.
name: Autoducks merge

on: # zizmor: ignore[dangerous-triggers] No job runs the code or the artifacts of another run.
  workflow_run: {workflows: ["CI"], types: [completed]} # the names of your CI workflows
  pull_request_review: {types: [submitted]}
  issue_comment: {types: [created]}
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

jobs:
  sweep:
    name: Sweep
    # An event only wakes the sweep, which judges all for itself. This keeps strangers from using up the token's requests,
    # and leaves forks and Dependabot, whose runs get no secrets, to the schedule.
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' || github.actor != 'dependabot[bot]' && (
      github.event.workflow_run.head_repository.full_name == github.repository ||
      (github.event.review.state == 'approved' && github.event.pull_request.head.repo.full_name == github.repository &&
      contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.review.author_association)) ||
      (github.event.issue.pull_request && contains(github.event.comment.body, '/approve') &&
      contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association)))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # A newer sweep replaces one that waits, and does all its work. A partial sweep would not, so it has a group of its own.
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
    steps:
      - uses: org/autoducks-action/gate@v1
        with:
          github-token: ${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}
          org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}
          discord-token: ${{ secrets.AUTODUCKS_DISCORD_TOKEN }}
          pull-request: ${{ inputs.pull-request }}
          dry-run: ${{ inputs.dry-run }}
