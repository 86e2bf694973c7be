package ledger_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const errUploadGone = "an upload is gone"

// bucket is a simulated S3.
type bucket struct {
	// uploads has the records of the open ones, by ID.
	uploads map[string][]int
	objects map[string]object
	// sabotaged says that something else has aborted an upload.
	sabotaged bool
}

type object struct {
	writer  string
	records []int
}

func (b *bucket) stage(a *running) *tracker.Upload {
	id := fmt.Sprint(a.Attempt)
	b.uploads[id] = a.records
	return &tracker.Upload{URL: path.Join(a.S3Output, a.PartName), ID: id, Writer: id}
}

func (b *bucket) read(dir string) (records []int) {
	for _, url := range slices.Sorted(maps.Keys(b.objects)) {
		if path.Dir(url) == dir {
			records = append(records, b.objects[url].records...)
		}
	}
	return records
}

// deliver takes one step for each closing job, as package s3job does, so that
// every fault can fall between two steps. It remembers nothing.
func (w *world) deliver() {
	for _, job := range w.leader.Tracker.Jobs {
		if job.Closing == nil {
			continue
		}
		report, step := &tracker.Close{Job: job.ID, State: job.Closing.State}, w.abandonStep
		if report.State == tracker.Succeeded {
			step = w.publishStep
			if cancel := (&tracker.Stop{Job: job.ID, State: tracker.Cancelled}); w.commit(ledger.Entry{Jobs: []tracker.Command{{Stop: cancel}}}).Error == nil {
				w.t.Fatalf("job %s was cancelled while it was being published", job.ID)
			}
		}
		if done := step(job, report); done {
			w.unreliably(func() { w.commit(ledger.Entry{Jobs: []tracker.Command{{Close: report}}}) })
		}
	}
}

func (w *world) publishStep(job *tracker.Job, report *tracker.Close) (done bool) {
	b := &w.bucket
	for _, upload := range job.Uploads() {
		if b.objects[upload.URL].writer == upload.Writer {
			continue
		}
		if w.chance(0.03) {
			delete(b.uploads, upload.ID)
			b.sabotaged = true
		}
		records, open := b.uploads[upload.ID]
		if !open {
			report.Failure = errUploadGone
			return true
		}
		if _, taken := b.objects[upload.URL]; taken {
			w.t.Fatalf("%s has had two winners", upload.URL)
		}
		b.objects[upload.URL] = object{upload.Writer, records}
		delete(b.uploads, upload.ID)
		return false
	}
	b.objects[path.Join(job.S3Output, catalog.SuccessMarker)] = object{}
	return true
}

func (w *world) abandonStep(job *tracker.Job, _ *tracker.Close) (done bool) {
	for _, upload := range job.Uploads() {
		if w.bucket.objects[upload.URL].writer == upload.Writer {
			delete(w.bucket.objects, upload.URL)
			return false
		}
	}
	return true
}

// checkBucket asserts that an ended job has a marker if it succeeded, and otherwise nothing at all.
func (w *world) checkBucket(job tracker.JobInfo) {
	if _, marked := w.bucket.objects[path.Join(job.Output, catalog.SuccessMarker)]; w.jobs[job.ID].toS3 && marked != (job.State == tracker.Succeeded) {
		w.t.Fatalf("job %s is %s, and its marker's presence is %v", job.ID, job.State, marked)
	}
	for url := range w.bucket.objects {
		if job.State != tracker.Succeeded && strings.HasPrefix(url, job.Output+"/") {
			w.t.Fatalf("job %s is %s and has left %s", job.ID, job.State, url)
		}
	}
}
