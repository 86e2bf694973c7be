package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

const resultVersion = 1

// sample is one run, in seconds.
type sample struct {
	Wall float64 `json:"wall"`
	CPU  float64 `json:"cpu"`
}

// result is one workload of one size on one engine.
type result struct {
	Version   int       `json:"version"`
	Workload  string    `json:"workload"`
	SizeMB    int       `json:"size_mb"` // 0 for ten lines
	Engine    string    `json:"engine"`
	Variant   string    `json:"variant,omitempty"`
	Samples   []sample  `json:"samples"`
	PeakBytes int64     `json:"peak_bytes"` // 0 if it could not be measured
	Checksum  string    `json:"checksum"`
	Seed      uint64    `json:"seed"`
	Commit    string    `json:"commit"`
	Machine   string    `json:"machine"`
	Time      time.Time `json:"time"`
}

type results []result

func (r result) wall() float64 { return r.median(func(s sample) float64 { return s.Wall }) }
func (r result) cpu() float64  { return r.median(func(s sample) float64 { return s.CPU }) }

func (r result) median(of func(sample) float64) float64 {
	var all []float64
	for _, s := range r.Samples {
		all = append(all, of(s))
	}
	slices.Sort(all)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

func (r result) appendTo(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
}

// loadResults keeps the last result of each workload, size and engine.
func loadResults(path string) (all results, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var r result
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		if r.Version != resultVersion || len(r.Samples) == 0 {
			return nil, fmt.Errorf("%s:%d: not a measurement of version %d", path, i+1, resultVersion)
		}
		all = append(slices.DeleteFunc(all, func(old result) bool { return old.is(r.Workload, r.SizeMB, r.Engine) }), r)
	}
	return all, nil
}

func (r result) is(workload string, sizeMB int, engine string) bool {
	return r.Workload == workload && r.SizeMB == sizeMB && r.Engine == engine
}

// find takes the ten-line job to be of every size.
func (all results) find(w workload, sizeMB int, engine string) (result, bool) {
	if w.data == tenLines {
		sizeMB = 0
	}
	if i := slices.IndexFunc(all, func(r result) bool { return r.is(w.name, sizeMB, engine) }); i >= 0 {
		return all[i], true
	}
	return result{}, false
}

func (r result) contradicts(other result) bool {
	return r.Checksum != other.Checksum && r.Checksum != notCompared && other.Checksum != notCompared
}

func (all results) compareChecksums() (err error) {
	compared := slices.DeleteFunc(slices.Clone(all), func(r result) bool { return r.Checksum == notCompared })
	for _, same := range groupBy(compared, func(r result) string { return fmt.Sprintln(r.Workload, r.SizeMB) }) {
		for _, r := range same[1:] {
			if r.contradicts(same[0]) {
				err = errors.Join(err, fmt.Errorf("%s, %s: %s gives checksum %s, but %s gives %s",
					r.Workload, sizeName(r.SizeMB), same[0].Engine, same[0].Checksum, r.Engine, r.Checksum))
			}
		}
	}
	return err
}

func sizeName(sizeMB int) string {
	switch {
	case sizeMB == 0:
		return tenLines
	case sizeMB%1000 == 0:
		return fmt.Sprint(sizeMB/1000, " GB")
	}
	return fmt.Sprint(sizeMB, " MB")
}
