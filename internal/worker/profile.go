package worker

import (
	"bytes"
	"runtime/pprof"
)

// startProfile profiles this process until stop is called. There is no profile
// if the job is taking one of its own.
func startProfile() (stop func() []byte) {
	var profile bytes.Buffer
	if pprof.StartCPUProfile(&profile) != nil {
		return func() []byte { return nil }
	}
	return func() []byte {
		pprof.StopCPUProfile()
		return profile.Bytes()
	}
}
