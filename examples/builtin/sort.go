package builtin

import "github.com/mrmesh/mrnode/mr"

// sortLines puts whole lines in byte order across all parts, and keeps duplicates.
func sortLines(job *mr.Job) {
	lines := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, mr.None]) error {
		out.Emit(line, mr.None{})
		return nil
	})
	lines.Sorted().Save()
}
