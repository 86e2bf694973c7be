package builtin

import (
	"fmt"
	"regexp"
	"regexp/syntax"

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
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	required, quick := newSieve(requiredLiteral(tree)), newAutomaton(program)
	return func(line string) bool {
		if !required.passes(line) {
			return false
		}
		if found, sure := quick.search(line); sure {
			return found
		}
		return re.MatchString(line)
	}, nil
}
