package builtin

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is the start of its row of moves. The first rows stand for outcomes.
const (
	unexplored = iota << 8
	matched
	undecided
	firstState

	maxStates = 2048
)

// automaton runs a regular expression at one table lookup for each byte, and
// makes its states as lines call for them. It leaves undecided a line that is not
// ASCII, needs too many states, or matches only if assertions such as \b hold.
type automaton struct {
	program *syntax.Prog
	asserts bool
	start   uint32
	moves   []uint32
	waiting map[uint32][]uint32 // for each state, the instructions that want a character
	states  map[string]uint32   // by those instructions
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, moves: make([]uint32, firstState), waiting: map[uint32][]uint32{}, states: map[string]uint32{}}
	a.asserts = slices.ContainsFunc(program.Inst, func(in syntax.Inst) bool { return in.Op == syntax.InstEmptyWidth })
	a.start = a.stateOf(nil)
	return a
}

// search reports whether the line matches, if it can tell.
func (a *automaton) search(line string) (found, sure bool) {
	state, moves := a.start, a.moves
	for i := 0; i < len(line) && state >= firstState; i++ {
		next := moves[state+uint32(line[i])]
		if next == unexplored {
			next = a.explore(state, line[i])
			moves = a.moves
			moves[state+uint32(line[i])] = next
		}
		state = next
	}
	return state == matched, state != undecided
}

func (a *automaton) explore(state uint32, c byte) uint32 {
	if c >= utf8.RuneSelf {
		return undecided
	}
	var next []uint32
	for _, at := range a.waiting[state] {
		if in := &a.program.Inst[at]; in.MatchRune(rune(c)) {
			next = append(next, in.Out)
		}
	}
	return a.stateOf(next)
}

// stateOf returns the state of being at these instructions, and at the first,
// since a match may start anywhere.
func (a *automaton) stateOf(instructions []uint32) uint32 {
	waiting, ends := a.follow(append(instructions, uint32(a.program.Start)))
	if ends && a.asserts {
		return undecided
	} else if ends {
		return matched
	}
	var name []byte
	for _, at := range waiting {
		name = binary.AppendUvarint(name, uint64(at))
	}
	if state, known := a.states[string(name)]; known {
		return state
	}
	if len(a.states) == maxStates {
		return undecided
	}
	state := uint32(len(a.moves))
	a.moves = append(a.moves, make([]uint32, 1<<8)...)
	a.states[string(name)], a.waiting[state] = state, waiting
	return state
}

// follow takes all steps that need no character, as if every assertion held.
func (a *automaton) follow(work []uint32) (waiting []uint32, ends bool) {
	seen := make([]bool, len(a.program.Inst))
	for len(work) > 0 {
		at := work[len(work)-1]
		if work = work[:len(work)-1]; seen[at] {
			continue
		}
		seen[at] = true
		switch in := &a.program.Inst[at]; in.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			work = append(work, in.Out, in.Arg)
		case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
			work = append(work, in.Out)
		default:
			waiting = append(waiting, at)
		}
	}
	slices.Sort(waiting)
	return waiting, false
}
