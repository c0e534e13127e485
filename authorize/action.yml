# Made from ../action.yml by: UPDATE_DOCS=1 go test ./internal/step
name: Autoducks authorize
description: Decide whether an event is a command from someone trusted, and fail unless it is.
author: the autoducks-action maintainers

inputs:
  mode:
    description: Leave it out, unless your copy of the action is not named autoducks-action. The step is then recognized by it.
    default: authorize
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
  agent:
    description: Limits this step to one verb, such as `execute`. On a `workflow_dispatch` it names the verb to run.
  fail-on-ignored:
    description: For `authorize`. With `false`, an event that starts nothing ends with exit code 0 and an empty `job`, and not with 78.
    default: "true"
  dropped:
    description: >-
      For `authorize`, `true` in a last job that runs when another was cancelled or killed. If the command never started or
      never reported, the step tells whoever gave it.
    default: "false"

outputs:
  actor:
    description: From `authorize` and `run-agent`, the login of whoever gave the command.
  agent:
    description: From `authorize` and `run-agent`, the verb by its own name, whatever alias was typed.
  authorized:
    description: From `authorize` and `run-agent`, `true` if the command may run, else `false`.
  chain:
    description: From `authorize` and `run-agent`, the verb and those that `#auto:` adds, joined by `+`, such as `architect+engineer`.
  issue:
    description: From `authorize` and `run-agent`, the number of the issue or pull request that the command is about.
  job:
    description: >-
      From `authorize` and `run-agent`, the permissions that the command and its chain need, as the name of a job.
      `advise` calls a model and cannot push, `develop` calls a model and pushes, and `clean-up` calls no model.
      It is empty unless the command may run.
  queue:
    description: >-
      From `authorize` and `run-agent`, a name for the job's `concurrency` group. An issue, its tasks and the pull request that
      the action opened for it share one, and each `/stop` has its own. It is empty unless the command may run.
  rule:
    description: From `authorize` and `run-agent`, the rule that allowed or denied the command.

runs:
  using: docker
  image: ../slim.Dockerfile
