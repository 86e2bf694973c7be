package api

import "github.com/mrmesh/mrnode/internal/catalog"

// The leader's routes for files.
const (
	// OpenUpload gives a lease under which to write blocks.
	OpenUpload Route[UploadRequest, Upload] = LeaderPrefix + "files/open"
	// ChangeFiles commits a command. The renewal of a lease returns the current nodes.
	ChangeFiles Route[FileChange, []catalog.Node] = LeaderPrefix + "files/change"
	// FindFiles looks names up.
	FindFiles Route[FileQuery, Listing] = LeaderPrefix + "files/find"
	// PlanPut says what a put need not send, and refuses names that cannot be made.
	PlanPut Route[PutQuery, PutPlan] = LeaderPrefix + "files/plan"
	// PlanMerge rewrites the steps of a move so that folders that meet are merged.
	PlanMerge Route[[]catalog.Step, []catalog.Step] = LeaderPrefix + "files/merge"
	// MeasureFiles adds up each match of some paths or globs.
	MeasureFiles Route[[]string, []catalog.Usage] = LeaderPrefix + "files/measure"
	// ListTrash gives the items that a path or glob concerns, oldest first.
	ListTrash Route[string, Trash] = LeaderPrefix + "files/trash"
	// AuditBlocks compares what a node holds with the catalog.
	AuditBlocks Route[catalog.Inventory, catalog.Findings] = LeaderPrefix + "files/audit"
)

// UploadRequest opens one lease, however often it is sent.
type UploadRequest struct{ RequestID string }

// PutQuery names what a put means to make. It reserves nothing.
type PutQuery struct {
	Files, Folders []string
	// Key is that of catalog.Keep.
	Key string
}

// PutPlan is what the mesh already has of a put.
type PutPlan struct {
	// Existing holds the files that are there, by path.
	Existing map[string]Existing
	// Kept holds the readable blocks of earlier tries.
	Kept []catalog.KeptBlock
}

// Existing describes a file that a put would replace.
type Existing struct {
	Size int64
	// Sum is zero if it is unknown, or if the file cannot be read.
	Sum catalog.Sum
	// Replicas is zero for an empty file.
	Replicas int
}

// Trash is what the mesh stores without a name, for a while.
type Trash struct {
	Items []catalog.Trashed
	// Unfinished is the bytes that interrupted puts have kept.
	Unfinished int64
}

// Upload is an open lease, and the nodes that may take its blocks.
type Upload struct {
	catalog.Result
	Nodes []catalog.Node
}

// FileChange is a command that takes effect once, however often it is sent.
type FileChange struct {
	RequestID string
	Command   catalog.Command
}

// FileView says what a FileQuery returns for the names that it matches.
type FileView string

// The views.
const (
	// ViewSelf is each match itself.
	ViewSelf FileView = "self"
	// ViewChildren is the contents of a folder that is named outright, and otherwise ViewSelf.
	ViewChildren FileView = "children"
	// ViewTree is each match, followed by all that lies below it.
	ViewTree FileView = "tree"
	// ViewInput is the files that a job would read.
	ViewInput FileView = "input"
)

// FileQuery looks up paths or globs, all at the same moment.
type FileQuery struct {
	Patterns []string
	View     FileView
	// Locate asks for extents, blocks and nodes too.
	Locate bool
	// Page needs a single pattern, and ViewSelf or ViewChildren.
	catalog.Page
}

// Listing answers a FileQuery, in the order of its patterns.
type Listing struct {
	Entries []catalog.Entry
	Blocks  []catalog.Block
	Nodes   []catalog.Node
	// More says that the limit left entries out.
	More bool
}
