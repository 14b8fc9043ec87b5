version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nilerr
    - unconvert
    - wastedassign
  exclusions:
    generated: strict
    presets:
      - std-error-handling
  settings:
    staticcheck:
      # Messages keep Hive's wording, which starts with a capital (ST1005).
      checks: [all, -ST1005, -ST1003, -QF1008, -QF1001]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
