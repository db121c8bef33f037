version: "2"

run:
  build-tags: [live, xstream, db2]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - lll
    - misspell
    - nilerr
    - revive
    - rowserrcheck
    - unconvert
    - unparam
  settings:
    # Go counts 2 or more for an error check inside a loop, so plain code reaches 20.
    # Past 25, a function has more than one job.
    gocognit:
      min-complexity: 25
    # Room for an error message with its remedy, and still no wrapping on a laptop.
    lll:
      line-length: 140
      tab-width: 4
    # Imports run down the table in docs/architecture.md. Tests, and packages
    # that only serve tests, may import anything.
    depguard:
      rules:
        schema:
          files: ["${config-path}/schema/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/redoline/redoline/event
            - pkg: github.com/redoline/redoline/internal
            - pkg: github.com/redoline/redoline/filter
            - pkg: github.com/redoline/redoline/sink
            - pkg: github.com/redoline/redoline/source
            - pkg: github.com/redoline/redoline/ops
            - pkg: github.com/redoline/redoline/testcontainers
        event:
          files: ["${config-path}/event/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/redoline/redoline/internal
            - pkg: github.com/redoline/redoline/filter
            - pkg: github.com/redoline/redoline/sink
            - pkg: github.com/redoline/redoline/source
            - pkg: github.com/redoline/redoline/ops
            - pkg: github.com/redoline/redoline/testcontainers
        internal:
          files: ["${config-path}/internal/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/redoline/redoline/filter
            - pkg: github.com/redoline/redoline/sink
            - pkg: github.com/redoline/redoline/source
            - pkg: github.com/redoline/redoline/ops
            - pkg: github.com/redoline/redoline/testcontainers
        filter:
          files: ["${config-path}/filter/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/redoline/redoline/sink
            - pkg: github.com/redoline/redoline/source
            - pkg: github.com/redoline/redoline/ops
            - pkg: github.com/redoline/redoline/testcontainers
        sink:
          files: ["${config-path}/sink/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/redoline/redoline/source
            - pkg: github.com/redoline/redoline/ops
            - pkg: github.com/redoline/redoline/testcontainers
        source:
          files: ["${config-path}/source/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/redoline/redoline/sink
            - pkg: github.com/redoline/redoline/ops
            - pkg: github.com/redoline/redoline/testcontainers
        ops:
          files: ["${config-path}/ops/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/redoline/redoline/testcontainers
    revive:
      rules:
        - name: exported
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
