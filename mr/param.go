package mr

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// ParamType is the types that a parameter can have.
type ParamType interface {
	string | int | int64 | float64 | bool | time.Duration
}

// Param returns the parameter given as -p name=value, or otherwise. Call it in
// the plan function. A value that does not parse fails the job before it starts,
// and so does a parameter that the plan function never asks for.
func Param[T ParamType](job *Job, name string, otherwise T) T {
	job.mustBePlanning("reading parameter " + strconv.Quote(name))
	if !slices.Contains(job.params, name) {
		job.params = append(job.params, name)
	}
	text, given := job.config.Params[name]
	if !given {
		return otherwise
	}
	var value T
	if want, err := parseParam(text, &value); err != nil {
		job.refusef("parameter %s must be %s, not %s", name, want, fields.Quote(text))
	}
	return value
}

// RequiredParam is like [Param], but fails the job if the parameter is not given.
func RequiredParam[T ParamType](job *Job, name string) T {
	var zero T
	value := Param(job, name, zero)
	if _, given := job.config.Params[name]; !given {
		hint := ""
		if others := job.unknownParams(); len(others) > 0 {
			hint = "; it was given " + fields.Quote(strings.Join(others, ", "))
		}
		job.refusef("the job needs -p %s=VALUE%s", name, hint)
	}
	return value
}

func parseParam(text string, into any) (want string, err error) {
	switch value := into.(type) {
	case *string:
		*value = text
	case *int:
		want = "a whole number"
		*value, err = strconv.Atoi(text)
	case *int64:
		want = "a whole number"
		*value, err = strconv.ParseInt(text, 10, 64)
	case *float64:
		want = "a number"
		*value, err = strconv.ParseFloat(text, 64)
	case *bool:
		want = "true or false"
		*value, err = strconv.ParseBool(text)
	case *time.Duration:
		want = "a duration such as 90s or 2h"
		*value, err = time.ParseDuration(text)
	}
	return want, err
}

// unknownParams returns the given names that have not been asked for.
func (j *Job) unknownParams() []string {
	given := slices.Sorted(maps.Keys(j.config.Params))
	return slices.DeleteFunc(given, func(name string) bool { return slices.Contains(j.params, name) })
}
