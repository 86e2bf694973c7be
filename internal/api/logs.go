package api

import "github.com/mrmesh/mrnode/internal/tracker"

// Each node answers these for the attempts that ran on it. A string is a job's whole ID.
const (
	// LogSizes lists the attempts of a job that have printed something, with how much.
	LogSizes Route[string, map[tracker.AttemptID]int64] = "/v1/logs/sizes"
	// ReadLogRange returns some of what an attempt has printed.
	ReadLogRange Route[LogRange, LogPiece] = "/v1/logs/range"
	// ReadProfile returns an attempt's CPU profile, or nothing if there is none.
	ReadProfile Route[LogName, []byte] = "/v1/logs/profile"
)

// LogRange asks for up to Length bytes of a log. A negative Offset counts from its end.
type LogRange struct {
	LogName
	Offset, Length int64
}

// LogPiece is the Text at Offset in a log that has Size bytes so far.
type LogPiece struct {
	Text         []byte
	Offset, Size int64
}
