// Package fault owns the hooks through which the chaos tests break a node from
// inside. They exist only in builds with the tag "faults"; in any other they
// compile to nothing.
package fault

// How a test steers a process that has the hooks.
const (
	// VariablePrefix starts every variable that the hooks read.
	VariablePrefix = "MRNODE_FAULT"
	// UnguardedVariable lists the safeguards to switch off, with commas between.
	UnguardedVariable = VariablePrefix + "_UNGUARDED"
	// JournalVariable names the file in which package disk notes what it has
	// synced. It must be on the same file system as the files that it describes.
	JournalVariable = VariablePrefix + "_JOURNAL"
	// DirVariable names a folder. A file there with the name of a Point holds
	// an action. When the Point is reached, a file with FiredSuffix appears.
	DirVariable = VariablePrefix + "_DIR"
	FiredSuffix = ".fired"
	// DropFile, in that folder, has lines of "PORT PERCENT". Port 0 is any port.
	DropFile = "drop"
)

// The actions of a Point.
const (
	Crash    = "crash" // once
	Stall    = "stall" // until the file is removed
	DiskFull = "full"  // until the file is removed
)
