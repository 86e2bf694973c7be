# Run by release.sh, which first fills packaging/generated and sets VERSION.
version: 2
project_name: mrnode

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    main: ./cmd/mrnode
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s, -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: others
    targets: [linux_arm64, darwin_amd64, darwin_arm64]
    skip: '{{ isEnvSet "ONLY_LINUX_AMD64" }}'

archives:
  - wrap_in_directory: true
    builds_info: &unowned {owner: root, group: root, mtime: "{{ .CommitDate }}"}
    files:
      - {src: LICENSE, info: *unowned}
      - {src: "*.md", info: *unowned}
      - {src: "docs/*.{md,png,svg}", dst: docs, info: *unowned}
      - {src: examples/weather.txt, info: *unowned}
      - {src: packaging/generated/THIRD-PARTY-NOTICES.txt, strip_parent: true, info: *unowned}
      - {src: packaging/generated/completions, dst: completions, info: *unowned}

checksum:
  name_template: SHA256SUMS

nfpms:
  - formats: [deb]
    maintainer: The mrnode project
    section: utils
    priority: optional
    description: |-
      MapReduce with no master to set up
      The same program runs on every machine. The nodes find each other, keep
      files as replicated blocks, and run jobs that are written in Go or are
      any command that reads and writes lines.
    dependencies: [adduser]
    recommends: [ca-certificates]
    mtime: "{{ .CommitDate }}"
    scripts:
      postinstall: packaging/debian/postinst.sh
      preremove: packaging/debian/prerm.sh
      postremove: packaging/debian/postrm.sh
    contents:
      - {src: packaging/debian/mrnode.service, dst: /lib/systemd/system/mrnode.service}
      - {src: packaging/debian/mrnode.default, dst: /etc/default/mrnode, type: config}
      - {dst: /etc/mrnode, type: dir}
      - {src: packaging/generated/completions/mrnode.bash, dst: /usr/share/bash-completion/completions/mrnode}
      - {src: packaging/generated/completions/mrnode.zsh, dst: /usr/share/zsh/vendor-completions/_mrnode}
      - {src: packaging/generated/completions/mrnode.fish, dst: /usr/share/fish/vendor_completions.d/mrnode.fish}
      - {src: packaging/debian/copyright, dst: /usr/share/doc/mrnode/copyright}
      - {src: packaging/generated/THIRD-PARTY-NOTICES.txt, dst: /usr/share/doc/mrnode/}
      - {src: "*.md", dst: /usr/share/doc/mrnode/}
      - {src: "docs/*.{md,png,svg}", dst: /usr/share/doc/mrnode/docs/}
      - {src: examples/weather.txt, dst: /usr/share/doc/mrnode/examples/}
