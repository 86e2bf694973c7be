// Package fault owns the hooks through which the chaos tests break a node from
// inside. They exist only in builds with the tag "faults"; in any other they
// compile to nothing.
package fault
