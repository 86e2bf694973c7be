package csvio

import "strings"

// straySeen is added to the count of a split whose quotes cannot all be in place.
const straySeen = 1 << 32

// Survey reads a split that Start has turned to, and returns what later splits
// need in their Before: whether its lines after the header hold an odd number of
// quotes.
//
// A stray quote misleads all later splits. The split that owns it is not misled
// and fails the job, so nothing wrong is published. But a later one might fail
// first, on a sound row. So if strict is set, which says that no bad row will be
// skipped, the survey also tells them when it sees that a quote is astray.
func (r *Reader) Survey(strict bool, tick func()) int64 {
	var s survey
	for {
		offset, line, ok := r.lines.Next()
		if !ok {
			break
		}
		if offset > r.header.last {
			s.add(line)
			s.add(r.lines.Buffered())
		}
		tick()
	}
	if strict && s.needs[0] && s.needs[1] {
		return straySeen
	}
	return int64(s.quotes % 2)
}

type survey struct {
	quotes int
	// needs notes the parities before the split that its quotes have called for.
	needs [2]bool
}

// add counts the quotes of whole lines, and looks closely at the first and last few.
func (s *survey) add(text string) {
	const few = 8
	count := strings.Count(text, `"`)
	first, last := -1, len(text)
	for n := range min(count, few) {
		first += 1 + strings.IndexByte(text[first+1:], '"')
		last = strings.LastIndexByte(text[:last], '"')
		s.witness(text, first, s.quotes+n)
		s.witness(text, last, s.quotes+count-1-n)
	}
	s.quotes += count
}

// witness uses that a quote before a letter leads into quotes, and one after a
// letter out of them.
func (s *survey) witness(text string, at, before int) {
	if at+1 < len(text) && isAlphanumeric(text[at+1]) {
		s.needs[before%2] = true
	}
	if at > 0 && isAlphanumeric(text[at-1]) {
		s.needs[1-before%2] = true
	}
}
