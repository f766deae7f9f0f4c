# `make dist` builds these into dist/. The version comes from the git tag, through Go's build information.
version: 2
project_name: cutover

builds:
  - id: cutover
    main: ./cmd/cutover
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: &env [CGO_ENABLED=0]
    flags: &flags [-trimpath, -buildvcs=auto]
    ldflags: &ldflags [-s, -w]
    mod_timestamp: &time "{{ .CommitTimestamp }}"
  - id: lambda
    main: ./lambda
    binary: bootstrap
    goos: [linux]
    goarch: [arm64]
    tags: [lambda.norpc]
    env: *env
    flags: *flags
    ldflags: *ldflags
    mod_timestamp: *time

archives:
  - id: cutover
    ids: [cutover]
    name_template: cutover_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, cutover.schema.json, docs/*]
  - id: lambda
    ids: [lambda]
    name_template: cutover-lambda_{{ .Version }}_{{ .Arch }}
    formats: [zip]
    files: [LICENSE]

checksum:
  name_template: checksums.txt
