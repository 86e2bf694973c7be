package disk

// change is something done to the disk. Builds with the tag "faults" record
// each one, so that a test can undo those that a power cut would lose.
type change int

const (
	created change = iota
	synced
	renamed
	swapped
)
