version: "2"

run:
  build-tags: [firmware, partitions]
  allow-parallel-runners: true
  timeout: 10m

linters:
  default: standard
  disable: [govet] # make lint runs go vet itself
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - gosec
    - intrange
    - makezero
    - mirror
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck does this
        - G115 # a binary protocol narrows integers on every line
        - G304 # opening the files that the operator names is the job
        - G404 # the simulator and link faults must be seeded
        - G703 # as G304
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      - path: _test\.go
        linters: [gosec]
      # Such a function fits a signature that is not its own.
      - text: result 0 \(error\) is always nil
        linters: [unparam]
      # A function that a file calls as `var _ = ...` to declare its part must return something.
      - text: result 0 \((bool|int)\) is never used
        linters: [unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [mavgate]
  exclusions:
    generated: strict

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
