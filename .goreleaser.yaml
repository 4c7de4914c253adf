version: 2
project_name: signalbox

builds:
  - main: ./cmd/signalbox
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/signalbox-mcp/signalbox/internal/buildinfo.Version={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README*, CHANGELOG.md, docs/*]

checksum:
  name_template: checksums.txt

release:
  draft: true
  github:
    owner: signalbox-mcp
    name: signalbox
