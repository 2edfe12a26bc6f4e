# Run through make dist, which sets GSUB_RELEASE and GSUB_COMMIT: goreleaser learns neither in a repository with no remote.
version: 2
project_name: gsub

before:
  hooks:
    - packaging/stage

snapshot:
  version_template: "{{ .Env.GSUB_RELEASE }}"

builds:
  - binary: bin/gsub
    env: [CGO_ENABLED=0]
    goos: [linux]
    goarch: [amd64, arm64, ppc64le]
    flags: [-trimpath]
    ldflags:
      - -s -w -X gsub/cmd/internal/app.tag={{ .Version }} -X gsub/cmd/internal/app.commit={{ envOrDefault "GSUB_COMMIT" .FullCommit }}

# An archive is an install prefix, and works wherever it is unpacked.
archives:
  - formats: [tar.gz]
    wrap_in_directory: gsub-{{ .Version }}
    builds_info: &root { owner: root, group: root }
    files:
      - { src: build/prefix/share, dst: share, info: *root }
      - { src: build/prefix/libexec, dst: libexec, info: *root }

# The packages do not depend on Slurm's, since many sites build their own.
nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: '{{ envOrDefault "GSUB_MAINTAINER" "The gsub project" }}'
    section: admin
    priority: optional
    description: |-
      Submit Slurm jobs without wasting GPUs
      gsub takes sbatch's options, sends each job to the right partition, gives
      GPUs their share of CPUs, warns of mistakes, and then runs the real sbatch.
      It stands in for srun and salloc likewise.
    bindir: /usr
    contents:
      - { src: ../../bin/gsub, dst: /usr/libexec/gsub/sbatch, type: symlink, file_info: { mtime: "{{ .Date }}" } }
      - { src: ../../bin/gsub, dst: /usr/libexec/gsub/srun, type: symlink, file_info: { mtime: "{{ .Date }}" } }
      - { src: ../../bin/gsub, dst: /usr/libexec/gsub/salloc, type: symlink, file_info: { mtime: "{{ .Date }}" } }
      - { dst: /usr/libexec/gsub, type: dir }
      - { dst: /etc/gsub, type: dir }
      - { src: build/prefix/share/gsub, dst: /usr/share/gsub, type: tree }
      # No script enables the timer: that is the site's step.
      - { src: build/prefix/share/gsub/systemd/*, dst: /usr/lib/systemd/system/ }
      - { src: build/prefix/share/man/man1/*, dst: /usr/share/man/man1/ }
      - { src: build/prefix/share/man/man5/*, dst: /usr/share/man/man5/ }
      - { src: build/prefix/share/modulefiles/*, dst: /usr/share/modulefiles/ }
      - { src: build/prefix/share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/ }
      - { src: build/prefix/share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/ }
      - { src: build/prefix/share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm }
      - { src: build/prefix/share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb }

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
