// Package mr is the API that mrnode jobs are written in.
package mr

// Job collects the steps of one run of a plan function.
type Job struct{}
