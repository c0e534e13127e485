# Made from ../action.yml by: UPDATE_DOCS=1 go test ./internal/step
name: Autoducks gate
description: Merge the ready pull requests that pass every gate.
author: the autoducks-action maintainers

inputs:
  mode:
    description: Leave it out, unless your copy of the action is not named autoducks-action. The step is then recognized by it.
    default: gated-merge
  app-id:
    description: >-
      The ID of a GitHub App to act as, in place of `github-token`. Give every mode the same one. The step makes a token for
      this repository and for what it has to do, renews it during a long run, and revokes it at the end.
  app-private-key:
    description: With `app-id`, the content of the App's `.pem` file. The agent never sees it.
  github-token:
    description: >-
      The token for GitHub, unless `app-id` is set. The agent never sees it. Give every mode the same one. Pull requests opened with the
      workflow's own token wait for a person to start their CI; those opened with a personal or GitHub App token do not.
    default: ${{ github.token }}
  bot-login:
    description: When `github-token` belongs to a GitHub App, its login, such as `my-app[bot]`. The action knows its own comments by it. `app-id` needs none.
  org-token:
    description: >-
      A token with `read:org`, for the teams named in the config or in CODEOWNERS.
      Defaults to the variable `AUTODUCKS_ORG_TOKEN`, then to the App or `github-token`.
  pull-request:
    description: >-
      For `gated-merge`, the number of the one pull request to judge. By default it judges the ready ones that the event is about.
      In a pass or on a `push`, the other modes look for work on this issue or pull request alone.
      Give `run-agent` the `issue` output of `authorize`.
  dry-run:
    description: With `true`, decide and report, but write nothing.
    default: "false"
  discord-token:
    description: For `gated-merge`, the token of the Discord bot that announces holds and reads approvals.

outputs:
  again-in:
    description: From `gated-merge`, the seconds after which another sweep is due although no event will call for one. It is usually empty.
  held:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that need a person.
  merged:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that it merged.
  waiting:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that a later sweep judges again.

runs:
  using: docker
  image: ../slim.Dockerfile
