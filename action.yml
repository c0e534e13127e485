name: Autoducks
description: Run coding agents from slash commands, without trusting strangers or the agent.
author: the autoducks-action maintainers

branding:
  icon: shield
  color: yellow

inputs:
  mode:
    description: What this step does, which is `authorize`, `run-agent`, `gated-merge`, `fill-cache` or `eval`.
    required: true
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
  agent:
    description: Limits this step to one verb, such as `execute`. On a `workflow_dispatch` it names the verb to run.
  task:
    description: >-
      For `run-agent`, this job's part in a job matrix. `first` starts the command and puts its first wave in the `tasks` output,
      `next` puts the next wave there, a task's number does that task, and `rest` does all that is left.
  anthropic-api-key:
    description: For `run-agent`, the API key for Claude. Defaults to the variable `ANTHROPIC_API_KEY`.
  claude-code-oauth-token:
    description: For `run-agent`, an OAuth token to use instead of an API key. Defaults to the variable `CLAUDE_CODE_OAUTH_TOKEN`.
  anthropic-base-url:
    description: For `run-agent`, the address of a gateway to the Messages API. Defaults to the variable `ANTHROPIC_BASE_URL`.
  bedrock-region:
    description: For `run-agent`, an AWS region such as `us-east-1`. Claude then runs on Amazon Bedrock.
  bedrock-role:
    description: The ARN of a role to assume with the job's OIDC token.
  bedrock-api-key:
    description: >-
      A Bedrock API key, in place of `bedrock-role`. Without either, the action uses the variables `AWS_ACCESS_KEY_ID`,
      `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`.
  vertex-project:
    description: For `run-agent`, the ID of a Google Cloud project. Claude then runs on Vertex AI.
  vertex-region:
    description: A Vertex AI region, `us` or `eu`. Defaults to `global`.
  vertex-identity-provider:
    description: The full name of a workload identity provider that accepts the job's OIDC token.
  vertex-service-account:
    description: With `vertex-identity-provider`, the email address of an optional service account to act as.
  vertex-access-token:
    description: A Google access token, in place of `vertex-identity-provider`. It is not renewed.
  foundry-resource:
    description: For `run-agent`, the name of a Microsoft Foundry resource. Claude then runs there.
  foundry-tenant-id:
    description: The Entra tenant of `foundry-client-id`.
  foundry-client-id:
    description: An application or managed identity that accepts the job's OIDC token.
  foundry-api-key:
    description: A key of the Foundry resource, in place of `foundry-tenant-id` and `foundry-client-id`.
  openai-api-key:
    description: For `run-agent`, the API key for Codex.
  openai-base-url:
    description: For `run-agent`, the address of a gateway to the Responses API, such as `https://gateway.example/v1`.
  claude-code-version:
    description: >-
      For `run-agent` and `fill-cache`, another release of Claude Code to use. Give its version, a space,
      and its npm package's `sha512-` hash.
  codex-version:
    description: The same as `claude-code-version`, for Codex.
  agent-path:
    description: For `run-agent`, the path in the container of a program to use as Claude Code, or of a folder with the agent CLIs.
  registry-credentials:
    description: >-
      For `run-agent` and `fill-cache`, logins for private package registries. Each line has an `https://` address, a space, and
      `TOKEN` or `USER:PASSWORD`.
  cache-dir:
    description: For `run-agent` and `fill-cache`, a folder in the workspace or in `runner.temp` that keeps downloads between runs.
  transcript:
    description: For `run-agent`, a file in the workspace or in `runner.temp` for the full, redacted record of the run.
  discord-token:
    description: For `gated-merge`, the token of your Discord bot.
  pull-request:
    description: >-
      For `gated-merge`, the number of the one pull request to judge. When the other modes look for waiting work,
      they look only at this issue or pull request. Give `run-agent` the `issue` output of `authorize`.
  fail-on-ignored:
    description: For `authorize`. With `false`, an event that starts nothing ends with exit code 0 and an empty `job`, and not with 78.
    default: "true"
  dropped:
    description: >-
      For `authorize`. Set it to `true` in a job that runs after another was cancelled or killed.
      The step then tells whoever gave the lost command.
    default: "false"
  dry-run:
    description: With `true`, decide and report, but write nothing.
    default: "false"

outputs:
  authorized:
    description: From `authorize` and `run-agent`, `true` if the command may run, else `false`.
  agent:
    description: From `authorize` and `run-agent`, the verb's own name, even if an alias was typed.
  chain:
    description: From `authorize` and `run-agent`, the verb and those that `#auto:` adds, such as `architect+engineer`.
  job:
    description: >-
      From `authorize` and `run-agent`, the job that should run the command: `advise`, `develop` or `clean-up`.
      It is empty unless the command may run.
  actor:
    description: From `authorize` and `run-agent`, the login of whoever gave the command.
  issue:
    description: From `authorize` and `run-agent`, the number of the issue or pull request that the command is about.
  queue:
    description: From `authorize` and `run-agent`, a name for the job's `concurrency` group. It is empty unless the command may run.
  rule:
    description: From `authorize` and `run-agent`, the rule that allowed or denied the command.
  outcome:
    description: >-
      From `run-agent`, how the run ended. The step passes with `done`, `no-change`, `needs-person`, `spread`, `waiting`,
      `dry-run` and `ignored`. It fails with `stopped`, `cancelled`, `refused`, `failed` and `denied`.
  backlog:
    description: From `run-agent`, `true` if work in the backlog could start now.
  tasks:
    description: From `run-agent`, a JSON array of task numbers for other jobs to do, if `outcome` is `spread`.
  branch:
    description: From `run-agent`, the branch that it pushed, if any.
  pull-request:
    description: From `run-agent`, the number of the pull request that holds the work, if any.
  cost-usd:
    description: From `run-agent`, what the model calls cost, in US dollars.
  cache-changed:
    description: From `fill-cache`, `true` if it wrote to `cache-dir`, so that the folder is worth saving.
  merged:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that it merged.
  held:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that need a person.
  waiting:
    description: From `gated-merge`, a JSON array of the numbers of the pull requests that a later sweep judges again.
  again-in:
    description: From `gated-merge`, the seconds to wait before starting another sweep. It is empty if none is needed.

runs:
  using: docker
  image: Dockerfile
