package api

import (
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// The leader's routes for looking after the mesh.
const (
	// ListNodes returns every node that the mesh has not forgotten.
	ListNodes Route[struct{}, []catalog.Node] = LeaderPrefix + "nodes/list"
	// DrainNode starts or cancels a drain, and WatchDrain says how far one has got.
	DrainNode  Route[DrainOrder, Drain]    = LeaderPrefix + "nodes/drain"
	WatchDrain Route[Drain, DrainProgress] = LeaderPrefix + "nodes/drain-progress"
	// TakeBackup returns the replicated state.
	TakeBackup Route[struct{}, Backup] = LeaderPrefix + "backup"
	// Reclaim ends the hold on unused blocks. It takes a request ID.
	Reclaim Route[string, struct{}] = LeaderPrefix + "reclaim"
)

// LogEnd describes a node's own copy of the log. Any node answers it.
const LogEnd Route[struct{}, LogState] = "/v1/log-end"

// LogState answers LogEnd.
type LogState struct {
	Term, Index uint64
	// Voters holds IDs.
	Voters []string
	// Working says that a leader is answering the node.
	Working bool
}

// DrainOrder names a node by its name, or by a prefix of its ID.
type DrainOrder struct {
	RequestID, Node string
	Cancel          bool
}

// Drain is a drain that has begun.
type Drain struct {
	ID, Name string
	// LastLease is that of the last upload that may have chosen the node.
	LastLease catalog.Lease
}

// DrainProgress is what still depends on a draining node.
type DrainProgress struct {
	Blocks  int   `json:"blocks"`
	Bytes   int64 `json:"bytes"`
	Jobs    int   `json:"jobs"`
	Uploads int   `json:"uploads"`
	Voter   bool  `json:"voter"`
	// Safe says that switching the node off now loses no data and no work.
	Safe bool `json:"safe"`
	// Obstacle says why waiting will not make it so.
	Obstacle string `json:"obstacle,omitempty"`
	// Caveat says what the mesh will lack even though it is safe.
	Caveat string `json:"caveat,omitempty"`
}

// Backup is the content of a backup's file, and what it covers.
type Backup struct {
	Content []byte
	Covers  Coverage
}

// Coverage says what a copy of the replicated state holds.
type Coverage struct {
	// Time is that of the latest change that it is known to have, or zero.
	Time        time.Time
	Files, Jobs int
}
