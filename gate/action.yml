# Made from ../action.yml by: UPDATE_DOCS=1 go test ./internal/step
name: Autoducks gate
description: Merge the ready pull requests that pass every gate.
author: the autoducks-action maintainers

inputs:
  mode:
    description: Leave it out, unless your copy of the action is not named autoducks-action. The step is then recognized by it.
    default: gated-merge
  app-id:
    description: The ID of a GitHub App to act as, in place of `github-token`. Give every step the same one.
  app-private-key:
    description: The content of the App's `.pem` file.
  github-token:
    description: The token for GitHub, unless `app-id` is set. Give every step the same one.
    default: ${{ github.token }}
  bot-login:
    description: If `github-token` belongs to a GitHub App, that App's login, such as `my-app[bot]`.
  org-token:
    description: >-
      A token with `read:org`, for the teams named in the config or in CODEOWNERS.
      Defaults to the variable `AUTODUCKS_ORG_TOKEN`, then to the App or `github-token`.
  pull-request:
    description: >-
      For `gated-merge`, the number of the one pull request to judge. When the other modes look for waiting work,
      they look only at this issue or pull request. Give `run-agent` the `issue` output of `authorize`.
  dry-run:
    description: With `true`, decide and report, but write nothing.
    default: "false"
  discord-token:
    description: For `gated-merge`, the token of your Discord bot.

outputs:
  again-in:
    description: From `gated-merge`, the seconds to wait before starting another sweep. It is empty if none is needed.
  held:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that need a person.
  merged:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that it merged.
  waiting:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that a later sweep judges again.

runs:
  using: docker
  image: ../slim.Dockerfile
