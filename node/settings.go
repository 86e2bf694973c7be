package node

import (
	"cmp"
	"time"
)

// The defaults of Settings.
const (
	DefaultListen      = "127.0.0.1:7700"
	defaultRepairAfter = 10 * time.Minute
	defaultForgetAfter = 72 * time.Hour
)

// Settings are a node's choices. A start keeps those of the last unless it
// states others, and a zero that was never stated means the default.
type Settings struct {
	Listen      string        `json:"listen,omitempty"`
	Advertise   string        `json:"advertise,omitempty"`
	Join        []string      `json:"join,omitempty"`
	Expect      int           `json:"-"` // it matters only to the first start
	Name        string        `json:"name,omitempty"`
	Zone        string        `json:"zone,omitempty"`
	Slots       int           `json:"slots,omitempty"`
	Memory      int64         `json:"memory,omitempty"`
	RepairAfter time.Duration `json:"repair_after,omitempty"`
	ForgetAfter time.Duration `json:"forget_after,omitempty"`
	MetricsAddr string        `json:"metrics_addr,omitempty"`
}

func (s Settings) or(last Settings) Settings {
	if len(s.Join) == 0 {
		s.Join = last.Join
	}
	if s.Listen == "" || s.Listen == last.Listen {
		s.Advertise = cmp.Or(s.Advertise, last.Advertise) // it speaks of that listener
	}
	s.Listen, s.Name, s.Zone = cmp.Or(s.Listen, last.Listen), cmp.Or(s.Name, last.Name), cmp.Or(s.Zone, last.Zone)
	s.Slots, s.Memory, s.RepairAfter = cmp.Or(s.Slots, last.Slots), cmp.Or(s.Memory, last.Memory), cmp.Or(s.RepairAfter, last.RepairAfter)
	s.ForgetAfter, s.MetricsAddr = cmp.Or(s.ForgetAfter, last.ForgetAfter), cmp.Or(s.MetricsAddr, last.MetricsAddr)
	return s
}
