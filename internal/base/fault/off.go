//go:build !faults

package fault

// Enabled says whether this build has fault hooks.
const Enabled = false

// Point marks a place where a test may crash, stall or fail the process.
func Point(string) error { return nil }

// Unguarded reports whether a test has switched the named safeguard off, to
// prove that its absence is noticed.
func Unguarded(string) bool { return false }

// DropPacket reports whether a packet to this address is to be lost.
func DropPacket[Addr any](Addr) bool { return false }
