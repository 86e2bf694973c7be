package api

import "github.com/mrmesh/mrnode/internal/ledger"

// Any node answers these itself, with or without a leader.
const (
	// Peers is the cheap first call of a client, which learns from it where else to turn.
	Peers Route[struct{}, []Address] = "/v1/peers"
	// Status describes the mesh.
	Status Route[struct{}, MeshStatus] = "/v1/status"
	// Fingerprint describes the node's copy of the replicated state.
	Fingerprint Route[struct{}, ledger.Check] = "/v1/fingerprint"
)

// LeaderStatus is the mesh as the log has it.
const LeaderStatus Route[struct{}, MeshStatus] = LeaderPrefix + "status"

// Address says where a live node listens.
type Address struct{ Node, Name, Addr string }

// MeshStatus is the mesh as one peer sees it.
type MeshStatus struct {
	// Leader is a node's name, or empty when there is none.
	Leader string `json:"leader"`
	// Term counts elections.
	Term uint64 `json:"term"`
	// Paused says why no work goes on, and is empty when it does.
	Paused string `json:"paused,omitempty"`
	// Settled says that every live node takes work and the voters are as they should be.
	Settled bool         `json:"settled"`
	Nodes   []NodeStatus `json:"nodes"`
	Blocks  BlockHealth  `json:"blocks"`
	// Spare is how many more nodes, whichever they are, may fail with neither
	// the majority nor the last copy of a block lost.
	Spare int `json:"spare"`
	// Hold says why unused blocks are being kept, and is empty when they are not.
	Hold string `json:"hold,omitempty"`
}

// The states of a node.
const (
	Alive = "alive"
	Dead  = "dead"
	// Draining is alive, but being emptied.
	Draining = "draining"
)

// NodeStatus describes one node.
type NodeStatus struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Addr string `json:"addr"`
	// State is Alive, Draining or Dead.
	State    string `json:"state"`
	Voter    bool   `json:"voter"`
	Zone     string `json:"zone,omitempty"`
	Platform string `json:"platform"`
	Version  string `json:"version,omitempty"`
	Slots    int    `json:"slots"`
	Running  int    `json:"running"`
	Memory   int64  `json:"memory"`
	// Load is the machine's load average divided by its cores.
	Load     float64 `json:"load"`
	DiskFree int64   `json:"disk_free"`
	DiskSize int64   `json:"disk_size"`
	// Blocks and Stored count the copies that the node holds, and their bytes.
	Blocks int   `json:"blocks"`
	Stored int64 `json:"stored"`
}

// BlockHealth counts the stored blocks by their live copies.
type BlockHealth struct {
	Total           int `json:"total"`
	UnderReplicated int `json:"under_replicated"`
	Missing         int `json:"missing"`
}
