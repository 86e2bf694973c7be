package streaming

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mrmesh/mrnode/internal/engine/fields"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	// A longer line on stderr is logged in pieces, and reports nothing.
	maxMessage = 32 << 10
	// quotedBytes is how much of the end of stderr goes with an error.
	quotedBytes    = 1500
	maxCounterName = 200
)

// messages reads a command's stderr. Reports take effect, and all else is logged.
type messages struct {
	attempt  *flow.Attempt
	folder   *folder
	prefix   []byte
	counters map[string]int64

	data    []byte // the start of a line
	midLine bool   // its very start has been logged
	logged  []byte // the end of the log
}

func (j *job) newMessages(a *flow.Attempt) *messages {
	return &messages{attempt: a, folder: j.folder, prefix: []byte(cmp.Or(j.ReporterPrefix, "reporter:")), counters: j.counters}
}

// room returns where to put the next piece.
func (m *messages) room() []byte {
	if m.data == nil {
		m.data = make([]byte, 0, 2*maxMessage)
	}
	return m.data[len(m.data):cap(m.data)]
}

// took says that n bytes of the room are filled.
func (m *messages) took(n int) error {
	data := m.data[:len(m.data)+n]
	end := bytes.LastIndexByte(data, '\n') + 1
	if len(data)-end > maxMessage {
		end = len(data)
	}
	err := m.handle(data[:end])
	m.data = data[:copy(data, data[end:])]
	return err
}

// finish ends a last line that has no terminator.
func (m *messages) finish() error {
	if len(m.data) == 0 {
		return nil
	}
	m.room()[0] = '\n'
	return m.took(1)
}

func (m *messages) handle(text []byte) (err error) {
	from := len(m.logged)
	for line := range bytes.Lines(text) {
		report, isReport := bytes.CutPrefix(line, m.prefix)
		isReport = isReport && !m.midLine
		if m.midLine = line[len(line)-1] != '\n'; isReport && !m.midLine {
			err = cmp.Or(err, m.report(report))
		} else {
			m.logged = m.folder.appendRelative(m.logged, line)
		}
	}
	if len(m.logged) > from {
		_, _ = os.Stderr.Write(m.logged[from:]) // a job should not fail for want of its log
	}
	m.logged = m.logged[:copy(m.logged, m.logged[max(0, len(m.logged)-quotedBytes):])]
	return err
}

func (m *messages) report(report []byte) error {
	if status, is := bytes.CutPrefix(report, []byte("status:")); is {
		m.attempt.SetStatus(string(bytes.TrimSpace(status)))
		return nil
	}
	counter, is := bytes.CutPrefix(report, []byte("counter:"))
	name, amount, sound := parseCounter(string(bytes.TrimSpace(counter)))
	if !is || !sound {
		m.logged = fmt.Appendf(m.logged, "mrnode: ignoring the report %s; want counter:GROUP,NAME,AMOUNT or status:TEXT\n",
			fields.Quote(string(bytes.TrimSpace(report))))
		return nil
	}
	if _, known := m.counters[name]; !known {
		if err := checkCounter(name, len(m.counters)); err != nil {
			return err
		}
	}
	m.counters[name] += amount
	return nil
}

func parseCounter(text string) (name string, amount int64, sound bool) {
	if strings.Count(text, CounterSeparator) != 2 {
		return "", 0, false
	}
	at := strings.LastIndex(text, CounterSeparator)
	amount, err := strconv.ParseInt(strings.TrimSpace(text[at+1:]), 10, 64)
	return text[:at], amount, err == nil
}

func checkCounter(name string, others int) error {
	if len(name) > maxCounterName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("reported the counter %s, whose group and name are not at most %d bytes of text", fields.Quote(name), maxCounterName)
	}
	if others == plan.MaxCounters {
		return fmt.Errorf("reported the counter %q, which is one more than the limit of %d", name, plan.MaxCounters)
	}
	return nil
}

// tail returns the last lines of the log.
func (m *messages) tail() string {
	text := string(m.logged) + string(m.data)
	if len(text) >= quotedBytes {
		text = text[len(text)-quotedBytes:]
		if _, rest, _ := strings.Cut(text, "\n"); strings.TrimSpace(rest) != "" {
			text = rest
		}
	}
	return strings.TrimRight(text, "\n")
}
