package builtin

import (
	"fmt"
	"strings"

	"github.com/mrmesh/mrnode/mr"
)

// maxTemp finds each year's highest temperature. A reading has the year in
// bytes 15-18 and the signed temperature in bytes 25-29:
//
//	0067011990999991950051507+0022+
func maxTemp(job *mr.Job) {
	readings := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
		year, degrees, err := parseReading(line)
		if err == nil {
			out.Emit(year, degrees)
		} else if strings.TrimSpace(line) == "" {
			return nil
		}
		return err
	})
	readings.Fold(mr.Max).Save()
}

func parseReading(line string) (year string, degrees int, err error) {
	if len(line) < 30 {
		return "", 0, fmt.Errorf("a reading has at least 30 bytes, but %q has %d", line, len(line))
	}
	year = line[15:19]
	if _, err := mr.Int(year); err != nil {
		return "", 0, fmt.Errorf("the year in bytes 15-18: %w", err)
	}
	if degrees, err = mr.Int(line[25:30]); err != nil {
		return "", 0, fmt.Errorf("the temperature in bytes 25-29: %w", err)
	}
	return year, degrees, nil
}
