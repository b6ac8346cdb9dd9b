version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - wastedassign
  settings:
    misspell:
      ignore-rules: [cancelled]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
        - name: error-return
        - name: context-as-argument
    # Imports run one way: array, chunk, storage, afl, server, cmd.
    depguard:
      rules:
        array:
          files: ["${base-path}/array/**"]
          deny: [{pkg: arrayd/chunk}, {pkg: arrayd/storage}, {pkg: arrayd/afl}, {pkg: arrayd/server}]
        below-storage:
          files: ["${base-path}/chunk/**", "${base-path}/internal/**", "!${base-path}/internal/testing/testdb/**"]
          deny: [{pkg: arrayd/storage}, {pkg: arrayd/afl}, {pkg: arrayd/server}]
        storage:
          files: ["${base-path}/storage/**"]
          deny: [{pkg: arrayd/afl}, {pkg: arrayd/server}]
        afl:
          files: ["${base-path}/afl/**"]
          deny: [{pkg: arrayd/server}]
        # Each of these would add about a tenth to the first build. Tests use them as peers.
        first-build:
          files: ["$all", "!$test", "!${base-path}/tests/**", "!${base-path}/internal/testing/**"]
          deny: [{pkg: gocloud.dev}, {pkg: github.com/apache/arrow-go}, {pkg: github.com/parquet-go/parquet-go$}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
