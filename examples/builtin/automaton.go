package builtin

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is the start of its row of moves. The least numbers stand for outcomes.
const (
	unexplored = iota
	notASCII   // the bytes must be taken one character at a time
	undecided
	matched
	failed
	firstState
)

// A row has a step for each class of characters, and then the leaps.
const (
	endOfLine    = 0 // the class of what follows the last character
	beyondASCII  = 1 // the class of a byte that is only part of a character
	firstClass   = 2
	stepsInRow   = 256
	maxLeaps     = 6 * 6 * 6 * 6
	longestLeap  = 4
	maxMoves     = 2 << 20
	largeProgram = 200 // instructions, which make too many states for long rows
)

// automaton runs a regular expression by table lookups, and makes its states as
// lines call for them. Each lookup must wait for the last, so one leaps over
// several ASCII bytes. It leaves undecided a line that needs too large a table.
type automaton struct {
	program  *syntax.Prog
	anchored bool
	asserts  syntax.EmptyOp
	start    uint32
	moves    []uint32
	places   []place           // of each state
	states   map[string]uint32 // by place

	// Characters that the program cannot tell apart share a class.
	classes  map[string]uint8
	ascii    [utf8.RuneSelf]uint8
	unicode  []uint8 // filled as characters come
	leap     int     // in bytes
	weights  [longestLeap][256]uint16
	rowWidth int
}

// place is how far the matches under way have got.
type place struct {
	instructions []uint32
	// previous is -1 at the start, and otherwise like the last character to an assertion.
	previous rune
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{
		program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0,
		moves: make([]uint32, firstState), states: map[string]uint32{}, classes: map[string]uint8{},
	}
	for _, in := range program.Inst {
		if in.Op == syntax.InstEmptyWidth {
			a.asserts |= syntax.EmptyOp(in.Arg)
		}
	}
	for c := range a.ascii {
		a.ascii[c] = a.classify(rune(c))
	}
	// The column of a leap has the class of each of its bytes as a digit.
	base, leaps := len(a.classes)+1, 1
	for ; a.leap == 0 || a.leap < longestLeap && leaps*base <= maxLeaps && len(program.Inst) < largeProgram; a.leap++ {
		for c, class := range a.ascii {
			a.weights[a.leap][c] = uint16(int(class-beyondASCII) * leaps)
		}
		leaps *= base
	}
	a.rowWidth = stepsInRow + leaps
	a.start = a.stateOf(place{previous: -1})
	return a
}

// search reports whether the line matches, if it can tell.
func (a *automaton) search(line string) (found, sure bool) {
	state := a.start
	for state >= firstState && len(line) >= longestLeap {
		if state, line = a.leapOn(state, line); state >= firstState && len(line) >= longestLeap {
			state, line = a.stumble(state, line)
		}
	}
	for state >= firstState && line != "" {
		state, line = a.step(state, line)
	}
	if state >= firstState {
		state = a.move(state, endOfLine, -1)
	}
	return state == matched, state != undecided
}

// leapOn takes known leaps for as long as they lead to states.
func (a *automaton) leapOn(state uint32, text string) (uint32, string) {
	moves, at := a.moves, 0
	for ; at+longestLeap <= len(text); at += a.leap {
		next := moves[state+a.column(text[at:at+longestLeap])]
		if next < firstState {
			break
		}
		state = next
	}
	return state, text[at:]
}

func (a *automaton) column(text string) uint32 {
	w := &a.weights
	return uint32(stepsInRow + w[0][text[0]] + w[1][text[1]] + w[2][text[2]] + w[3][text[3]])
}

// stumble gets past a leap that is new, ends the search or is not ASCII.
func (a *automaton) stumble(state uint32, text string) (uint32, string) {
	at := state + a.column(text)
	if a.moves[at] == unexplored {
		next := state
		for i := 0; i < a.leap && next >= firstState; i++ {
			if c := text[i]; c < utf8.RuneSelf {
				next = a.move(next, a.ascii[c], rune(c))
			} else {
				next = notASCII
			}
		}
		a.moves[at] = next
	}
	if next := a.moves[at]; next != notASCII {
		return next, text[a.leap:]
	}
	for more := true; more; more = state >= firstState && len(text) > 1 && text[0]|text[1] >= utf8.RuneSelf {
		state, text = a.step(state, text)
	}
	return state, text
}

// step takes one character.
func (a *automaton) step(state uint32, text string) (uint32, string) {
	if c := text[0]; c < utf8.RuneSelf {
		return a.move(state, a.ascii[c], rune(c)), text[1:]
	}
	r, size := utf8.DecodeRuneInString(text)
	if a.unicode == nil {
		a.unicode = make([]uint8, utf8.MaxRune+1)
	}
	if a.unicode[r] == 0 {
		a.unicode[r] = a.classify(r)
	}
	return a.move(state, a.unicode[r], r), text[size:]
}

// classify returns beyondASCII once there are too many classes.
func (a *automaton) classify(r rune) uint8 {
	name := []byte{byte(a.toAssertion(r))}
	for at := range a.program.Inst {
		if in := &a.program.Inst[at]; len(in.Rune) > 0 && in.MatchRune(r) {
			name = binary.AppendUvarint(name, uint64(at))
		}
	}
	class, known := a.classes[string(name)]
	if !known && firstClass+len(a.classes) == stepsInRow {
		return beyondASCII
	} else if !known {
		class = uint8(firstClass + len(a.classes))
		a.classes[string(name)] = class
	}
	return class
}

// toAssertion returns one character for all that the program's assertions take to be like r.
func (a *automaton) toAssertion(r rune) rune {
	switch {
	case r == '\n' && a.asserts&(syntax.EmptyBeginLine|syntax.EmptyEndLine) != 0:
		return r
	case syntax.IsWordChar(r) && a.asserts&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0:
		return 'a'
	}
	return ' '
}

func (a *automaton) move(state uint32, class uint8, r rune) uint32 {
	if next := a.moves[state+uint32(class)]; next != unexplored {
		return next
	}
	return a.explore(state, class, r)
}

func (a *automaton) explore(state uint32, class uint8, r rune) uint32 {
	var next uint32
	from := a.places[int(state-firstState)/a.rowWidth]
	switch after, ends := a.follow(from, r); {
	case class == beyondASCII:
		next = undecided
	case ends:
		next = matched
	case class == endOfLine || a.anchored && len(after) == 0:
		next = failed
	default:
		next = a.stateOf(place{after, a.toAssertion(r)})
	}
	a.moves[state+uint32(class)] = next
	return next
}

func (a *automaton) stateOf(p place) uint32 {
	name := []byte{byte(p.previous)}
	for _, at := range p.instructions {
		name = binary.AppendUvarint(name, uint64(at))
	}
	if state, known := a.states[string(name)]; known {
		return state
	}
	if len(a.moves) >= maxMoves {
		return undecided
	}
	state := uint32(len(a.moves))
	a.moves = append(a.moves, make([]uint32, a.rowWidth)...)
	a.states[string(name)], a.places = state, append(a.places, p)
	return state
}

// follow returns the instructions that come after r, or says that a match ends
// before it. A match may also start there.
func (a *automaton) follow(from place, r rune) (after []uint32, ends bool) {
	holds := syntax.EmptyOpContext(from.previous, r)
	seen := make([]bool, len(a.program.Inst))
	for work := append(slices.Clone(from.instructions), uint32(a.program.Start)); len(work) > 0; {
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
		case syntax.InstCapture, syntax.InstNop:
			work = append(work, in.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(in.Arg)&^holds == 0 {
				work = append(work, in.Out)
			}
		default:
			if in.MatchRune(r) {
				after = append(after, in.Out)
			}
		}
	}
	slices.Sort(after)
	return slices.Compact(after), false
}
