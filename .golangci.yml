# .ci/run lints twice: as here, and with --build-tags faults.
version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        below-the-mesh:
          files:
            - "${base-path}/mr/**"
            - "${base-path}/internal/**"
            - "!${base-path}/internal/devmesh/**"
            - "!${base-path}/internal/hadoop/**"
            - "!${base-path}/internal/job/jobrun/**"
          deny:
            - {pkg: github.com/mrmesh/mrnode/transfer, desc: &no-mesh "jobs and the packages under them know nothing of the mesh"}
            - {pkg: github.com/mrmesh/mrnode/membership, desc: *no-mesh}
            - {pkg: github.com/mrmesh/mrnode/consensus, desc: *no-mesh}
            - {pkg: github.com/mrmesh/mrnode/node, desc: *no-mesh}
            - {pkg: github.com/mrmesh/mrnode/client, desc: *no-mesh}
        client:
          files: ["${base-path}/client/**", "!$test"]
          deny:
            - {pkg: github.com/mrmesh/mrnode/node, desc: a client reaches nodes only over the network}
        gossip:
          files: ["$all", "!${base-path}/membership/**"]
          deny:
            - {pkg: github.com/hashicorp/memberlist, desc: only package membership uses memberlist}
        raft:
          files: ["$all", "!${base-path}/consensus/**"]
          deny:
            # A prefix, so it covers raft-boltdb too.
            - {pkg: github.com/hashicorp/raft, desc: only package consensus uses raft and its store}
        quic:
          files: ["$all", "!${base-path}/transfer/**"]
          deny:
            - {pkg: github.com/quic-go/quic-go, desc: only package transfer uses quic-go}
        s3:
          files: ["$all", "!${base-path}/internal/s3/s3store/**", "!${base-path}/internal/s3/s3test/**"]
          deny:
            - {pkg: github.com/minio/minio-go, desc: only package s3store uses minio-go}
        pure:
          files:
            - "${base-path}/internal/plan/**"
            - "${base-path}/internal/catalog/**"
            - "${base-path}/internal/tracker/**"
            - "${base-path}/internal/ledger/**"
            - "!$test"
          deny:
            - {pkg: os, desc: &pure "replicated state does no I/O and starts no goroutine"}
            - {pkg: net, desc: *pure}
            - {pkg: sync, desc: *pure}
  exclusions:
    rules:
      # Whatever writes must close explicitly and check that; a deferred Close only releases.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
