// Package builtin holds the jobs that come with the mrnode command. They use
// only the public API, so each is also an example.
package builtin

import "github.com/mrmesh/mrnode/mr"

// Jobs holds the plan function of each built-in job by name.
var Jobs = map[string]func(*mr.Job){
	"grep":      grep,
	"maxtemp":   maxTemp,
	"sort":      sortLines,
	"wordcount": wordCount,
}
