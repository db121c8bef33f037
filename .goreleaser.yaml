# goreleaser release --clean puts the archives of the checked-out tag in dist/.
# Add --snapshot where there is no tag.
version: 2
project_name: redoline

builds:
  - &build
    id: static
    main: ./cmd/redoline
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
  - <<: *build
    id: xstream
    tags: [xstream]
    targets: [linux_amd64, linux_arm64]

archives:
  - &archive
    id: static
    ids: [static]
    name_template: "redoline_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    files: [LICENSE, README.md, CHANGELOG.md, docs, deploy/helm, deploy/monitoring]
  - <<: *archive
    id: xstream
    ids: [xstream]
    name_template: "redoline-xstream_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

checksum:
  name_template: checksums.txt

# The project has no public home to upload to.
release:
  disable: true
