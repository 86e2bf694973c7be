package dashboard

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/mrmesh/mrnode/client"
)

// leastRoom is how many jobs, attempts and events a mirror may hold before it starts afresh.
const leastRoom = 50_000

// mirror is a copy of the mesh's recent past that can tell what has changed
// since any of its versions.
type mirror struct {
	version uint64
	// emptied is the version at which all earlier rows were dropped.
	emptied uint64
	// room bounds the rows, for the sake of the browser's memory too.
	room int

	outlook
	jobs     rows[string, client.JobInfo]
	attempts rows[client.AttemptID, attempt]
	events   rows[uint64, client.Event]
}

// outlook is the part of the state that every update has in full.
type outlook struct {
	Now client.Time `json:"now,omitzero"`
	// Problem says why the mesh cannot be asked. The rest is then as last seen.
	Problem   string             `json:"problem,omitempty"`
	Status    *client.MeshStatus `json:"status,omitempty"`
	Processes map[string]string  `json:"processes,omitempty"`
}

type attempt struct {
	client.AttemptInfo
	Job string `json:"job"`
}

// update brings a page from one version to the one that Cursor names.
type update struct {
	Cursor uint64 `json:"cursor,string"`
	// Reset tells the page to forget its jobs, attempts and events first.
	Reset bool `json:"reset,omitempty"`
	outlook
	Jobs     []client.JobInfo `json:"jobs,omitempty"`
	Attempts []attempt        `json:"attempts,omitempty"`
	Events   []client.Event   `json:"events,omitempty"`
}

func (m *mirror) since(version uint64) update {
	u := update{Cursor: m.version, Reset: version < m.emptied || version > m.version, outlook: m.outlook}
	if u.Reset {
		version = 0
	}
	u.Jobs, u.Attempts, u.Events = m.jobs.since(version), m.attempts.since(version), m.events.since(version)
	return u
}

func (m *mirror) setProcesses(states map[string]string) {
	if !maps.Equal(m.Processes, states) {
		m.Processes = states
		m.version++
	}
}

// setStatus keeps the last status if there is no new one.
func (m *mirror) setStatus(status *client.MeshStatus, problem string) {
	if status = cmp.Or(status, m.Status); problem != m.Problem || !reflect.DeepEqual(status, m.Status) {
		m.Status, m.Problem = status, problem
		m.version++
	}
}

// setTime counts as a change only while a job is under way, and so has bars that grow.
func (m *mirror) setTime(now client.Time) {
	m.Now = now
	if slices.ContainsFunc(m.jobs.list, func(job row[client.JobInfo]) bool { return !job.value.State.Ended() }) {
		m.version++
	}
}

// add takes in an answer that may repeat earlier ones.
func (m *mirror) add(activity client.Activity) {
	for _, job := range activity.Jobs {
		for _, info := range job.Attempts {
			m.attempts.put(info.ID, attempt{info, job.ID}, &m.version)
		}
		job.Attempts = nil
		m.jobs.put(job.ID, job, &m.version)
	}
	for _, event := range activity.Events {
		m.events.put(event.Number, event, &m.version)
	}
	m.setTime(activity.Now)
}

// replace takes in all that the mesh remembers, and forgets the rest.
func (m *mirror) replace(activity client.Activity) {
	*m = mirror{version: m.version + 1, emptied: m.version + 1, outlook: m.outlook}
	m.add(activity)
	m.room = max(leastRoom, 2*m.size())
}

func (m *mirror) size() int  { return len(m.jobs.list) + len(m.attempts.list) + len(m.events.list) }
func (m *mirror) full() bool { return m.size() > m.room }

// rows holds values in the order of their arrival, each with the version that last changed it.
type rows[Key comparable, Value any] struct {
	list  []row[Value]
	index map[Key]int
}

type row[Value any] struct {
	value   Value
	version uint64
}

// put raises version if the value is news.
func (r *rows[Key, Value]) put(key Key, value Value, version *uint64) {
	i, known := r.index[key]
	if known && reflect.DeepEqual(r.list[i].value, value) {
		return
	}
	if !known {
		if r.index == nil {
			r.index = map[Key]int{}
		}
		i, r.index[key] = len(r.list), len(r.list)
		r.list = append(r.list, row[Value]{})
	}
	*version++
	r.list[i] = row[Value]{value, *version}
}

func (r *rows[Key, Value]) since(version uint64) (values []Value) {
	for i := range r.list {
		if r.list[i].version > version {
			values = append(values, r.list[i].value)
		}
	}
	return values
}
