// Package mrnode owns the copy of the job API's source that the command carries,
// so that "mrnode new" can write a job module without downloading this one.
package mrnode

import "embed"

// Source holds this module's go.mod, go.sum and licence, and the folders of
// package mr and of all that it imports from this module.
//
//go:embed go.mod go.sum LICENSE
//go:embed mr internal/engine/*.go internal/engine/*/*.go
//go:embed internal/blockfile/*.go internal/catalog/*.go internal/disk/*.go internal/driver/*.go
//go:embed internal/embedded/*.go internal/executor/*.go internal/fault/*.go internal/inputs/*.go
//go:embed internal/jobcli/*.go internal/jobinput/*.go internal/jobmain/*.go internal/ledger/*.go internal/machine/*.go
//go:embed internal/outdir/*.go internal/plan/*.go internal/term/*.go internal/tracker/*.go
//go:embed internal/wire/*.go internal/worker/*.go
var Source embed.FS
