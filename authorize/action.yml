# Made from ../action.yml by: UPDATE_DOCS=1 go test ./internal/step
name: Autoducks authorize
description: Decide whether an event is a command from someone trusted, and fail unless it is.
author: the autoducks-action maintainers

inputs:
  mode:
    description: Leave it out, unless your copy of the action is not named autoducks-action. The step is then recognized by it.
    default: authorize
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
  agent:
    description: Limits this step to one verb, such as `execute`. On a `workflow_dispatch` it names the verb to run.
  fail-on-ignored:
    description: For `authorize`. With `false`, an event that starts nothing ends with exit code 0 and an empty `job`, and not with 78.
    default: "true"
  dropped:
    description: >-
      For `authorize`. Set it to `true` in a job that runs after another was cancelled or killed.
      The step then tells whoever gave the lost command.
    default: "false"

outputs:
  actor:
    description: From `authorize` and `run-agent`, the login of whoever gave the command.
  agent:
    description: From `authorize` and `run-agent`, the verb's own name, even if an alias was typed.
  authorized:
    description: From `authorize` and `run-agent`, `true` if the command may run, else `false`.
  chain:
    description: From `authorize` and `run-agent`, the verb and those that `#auto:` adds, such as `architect+engineer`.
  issue:
    description: From `authorize` and `run-agent`, the number of the issue or pull request that the command is about.
  job:
    description: >-
      From `authorize` and `run-agent`, the job that should run the command: `advise`, `develop` or `clean-up`.
      It is empty unless the command may run.
  queue:
    description: From `authorize` and `run-agent`, a name for the job's `concurrency` group. It is empty unless the command may run.
  rule:
    description: From `authorize` and `run-agent`, the rule that allowed or denied the command.

runs:
  using: docker
  image: ../slim.Dockerfile
