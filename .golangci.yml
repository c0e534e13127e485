version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports go down the map in CONTRIBUTING.md. Tests may import anything.
    depguard:
      rules:
        only-step-and-cli-reach-the-merge:
          files: ["!$test", "!**/internal/step/*", "!**/internal/cli/*"]
          deny:
            - {pkg: github.com/org/autoducks-action/gate$, desc: it can merge; import gate/rules for its rules}
        only-the-dispatcher-runs-workers:
          files: ["**/gate/*", "**/gate/**/*", "**/authorize/*", "**/internal/{backlog,followup}/*", "!$test"]
          deny:
            - {pkg: github.com/org/autoducks-action/agent, desc: what decides or merges must not reach the dispatcher}
            - {pkg: github.com/org/autoducks-action/internal/worker, desc: only the dispatcher starts workers}
            - {pkg: github.com/org/autoducks-action/internal/engine, desc: only the dispatcher starts workers}
        shared-packages-know-no-mode:
          files:
            - "**/internal/{actions,ci,clock,codeowners,command,config,discord,github,lazy,ledger,markdown,redact,state,testlog,workflow}/*"
            - "**/internal/{cloud,engine,git,project,proxy,sandbox,worker}/*"
            - "**/gate/rules/**"
            - "!$test"
          deny:
            - {pkg: github.com/org/autoducks-action/agent, desc: imports go down the map}
            - {pkg: github.com/org/autoducks-action/authorize, desc: imports go down the map}
            - {pkg: github.com/org/autoducks-action/internal/backlog, desc: imports go down the map}
            - {pkg: github.com/org/autoducks-action/internal/followup, desc: imports go down the map}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^github\.(Merge|Repo\.(Merge|Enqueue))$', msg: only package gate merges}
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [forbidigo]
        path: '^(gate|internal/github)/[^/]+$|_test\.go$'
      # Nothing useful can be done when these fail.
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|fmt\.Fprint(f|ln)?|os\.Remove(All)?)` is not checked'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
