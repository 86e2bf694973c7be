package mr

import (
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/job/jobmain"
)

// Main runs the job that define describes, and exits. It should be all that a
// job's main function does.
//
// Run by hand, the program runs the job on this machine and takes the flags of
// "mrnode run" that need no mesh. With --slots 1 everything stays in the one
// process, where a debugger can follow it.
//
// define is called once to learn the plan and again for every attempt, in other
// processes and on other machines. It must describe the same steps each time.
func Main(name string, define func(*Job)) { jobmain.Main(Compile(name, define)) }

// Compile returns a job in the form that mrnode's own packages run. A job
// program has no use for it.
func Compile(name string, define func(*Job)) engine.Program { return newProgram(name, define) }
