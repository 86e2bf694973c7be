// Package mrnode owns the copy of the job API's source that the command carries,
// so that "mrnode new" can write a job module without downloading this one.
package mrnode

import "embed"

// Source holds this module's go.mod, go.sum and licence, and the folders of
// package mr and of all that it imports from this module.
//
//go:embed go.mod go.sum LICENSE
//go:embed mr internal/engine/*.go internal/engine/*/*.go internal/base/*/*.go
//go:embed internal/plan/*.go internal/tracker/*.go internal/catalog/*.go internal/ledger/*.go internal/blockfile/*.go
//go:embed internal/driver/*.go internal/executor/*.go internal/worker/*.go internal/embedded/*.go
//go:embed internal/job/jobmain/*.go internal/job/jobcli/*.go internal/job/jobspec/*.go
//go:embed internal/job/inputs/*.go internal/job/outdir/*.go
var Source embed.FS
