package builtin

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/mrmesh/mrnode/mr"
)

// grep keeps the lines that match -p pattern=RE. With no shuffle, they stay in
// input order.
func grep(job *mr.Job) {
	matches, err := compileMatcher(mr.RequiredParam[string](job, "pattern"))
	if err != nil {
		job.Fail(fmt.Errorf("parameter pattern: %w", err))
	}
	found := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, mr.None]) error {
		if matches(line) {
			out.Emit(line, mr.None{})
		}
		return nil
	})
	found.Save()
}

// compileMatcher spares the regular expression the lines that lack its longest
// literal and those that an automaton can decide.
func compileMatcher(pattern string) (func(line string) bool, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	literal := requiredLiteral(tree)
	if literal != "" && tree.Op == syntax.OpLiteral {
		return func(line string) bool { return strings.Contains(line, literal) }, nil
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	quick, anchored := newAutomaton(program), program.StartCond()&syntax.EmptyBeginText != 0
	return func(line string) bool {
		if !strings.Contains(line, literal) {
			return false
		}
		// An anchored search mostly ends within a few bytes.
		if !anchored {
			if found, sure := quick.search(line); sure {
				return found
			}
		}
		return re.MatchString(line)
	}, nil
}

// requiredLiteral returns text that every match contains, which may be empty.
func requiredLiteral(re *syntax.Regexp) (longest string) {
	switch re.Op {
	case syntax.OpLiteral:
		// U+FFFD also matches any byte that is not UTF-8.
		if text := string(re.Rune); re.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(text, utf8.RuneError) {
			return text
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if literal := requiredLiteral(part); len(literal) > len(longest) {
				longest = literal
			}
		}
	default:
	}
	return longest
}
