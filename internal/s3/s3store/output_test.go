package s3store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/s3/s3test"
)

func leading(context.Context) error { return nil }

// staged is a job whose attempts are done.
type staged struct {
	*Output
	parts []*Upload
}

// stage leaves a winner and a loser for each of texts.
func stage(t *testing.T, store *Store, url, job string, texts ...string) staged {
	t.Helper()
	s := staged{Output: &Output{Store: store, URL: url, Job: job, Overwrite: true}}
	check(t, s.Claim(t.Context()))
	for i, text := range texts {
		for attempt, text := range []string{text, "loser"} {
			part, err := s.Stage(t.Context(), fmt.Sprintf("part-%05d", i), fmt.Sprint(job, i, attempt), io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
			if check(t, err); attempt == 0 {
				s.parts = append(s.parts, part)
			}
		}
	}
	return s
}

func (s staged) publish(t *testing.T) error { return s.Publish(t.Context(), s.parts, leading) }

func holds(t *testing.T, space *s3test.Space, folder, names, content string) {
	t.Helper()
	if got := strings.Join(space.Names(folder), " "); got != names || space.Read(folder) != content || space.OpenUploads() > 0 {
		t.Fatalf("%s has %s with %.100q, and %d uploads are open", folder, got, space.Read(folder), space.OpenUploads())
	}
}

// dieAfter lets some writes through, and cancels the context before the last is answered.
func dieAfter(t *testing.T, space *s3test.Space, writes int) (ctx context.Context, revive func()) {
	ctx, die := context.WithCancel(t.Context())
	var one sync.Mutex
	space.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		one.Lock()
		defer one.Unlock()
		if ctx.Err() != nil {
			panic(http.ErrAbortHandler)
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			if writes--; writes == 0 {
				defer die()
			}
		}
		server.ServeHTTP(w, r.WithContext(context.WithoutCancel(r.Context())))
	})
	return ctx, func() {
		one.Lock()
		defer one.Unlock()
		die()
		space.Intercept(nil)
	}
}

func TestPublishingGoesOnFromAnyWrite(t *testing.T) {
	store, space := newStore(t)
	for writes, died := 1, true; died; writes++ {
		folder := fmt.Sprint(writes)
		for _, name := range []string{"part-00000", "part-00001", "part-00002", "_SUCCESS"} {
			space.Put(folder+"/"+name, strings.Repeat("old", strings.Count(name, "part")))
		}
		job := stage(t, store, space.URL(folder), "b", "new", "")
		ctx, revive := dieAfter(t, space, writes)
		_ = job.Publish(ctx, job.parts, leading)
		died = ctx.Err() != nil
		revive()
		content := space.Read(folder)
		content = content[strings.LastIndexByte(content, '}')+1:] // less the claim
		if space.Names(folder)[0] == "_SUCCESS" && content != "oldoldold" && content != "new" {
			t.Fatalf("after %d writes, _SUCCESS stands beside %q", writes, content)
		}
		check(t, job.publish(t))
		holds(t, space, folder, "_SUCCESS part-00000 part-00001", "new")
	}
}

func TestAPartOfSeveralPieces(t *testing.T) {
	store, space := newStore(t)
	content := string(randomBytes(2*minPieceSize + 5))
	check(t, stage(t, store, space.URL("out"), "a", content).publish(t))
	holds(t, space, "out", "_SUCCESS part-00000", content)
}

func TestALostUploadSparesTheEarlierOutput(t *testing.T) {
	store, space := newStore(t)
	check(t, stage(t, store, space.URL("out"), "a", "old").publish(t))
	job := stage(t, store, space.URL("out"), "b", "new", "more")
	check(t, store.abort(t.Context(), job.parts[1].URL, job.parts[1].ID))
	refused(t, job.publish(t), "aborted the upload of "+space.URL("out/part-00001"))
	check(t, job.Abandon(t.Context(), job.parts, leading))
	holds(t, space, "out", "_SUCCESS part-00000", "old")
}

func TestAbandoningWithdrawsWhatWasCompleted(t *testing.T) {
	store, space := newStore(t)
	job := stage(t, store, space.URL("out"), "a", "x", "y")
	deposed := func(context.Context) error { return io.EOF }
	if err := job.Publish(t.Context(), job.parts, deposed); err == nil || strings.Join(space.Names("out"), " ") != claimName+" part-00000 part-00001" {
		t.Fatalf("a deposed leader left %q, %v", space.Names("out"), err)
	}
	for _, pattern := range []string{"out", "out/part-*", "out/part-00000"} {
		_, _, err := store.Find(t.Context(), []string{space.URL(pattern)}, nil)
		refused(t, err, space.URL("out")+" is a job's unfinished output")
	}
	for _, copied := range []string{"", "out", "out/", "out/part-00000"} {
		_, err := store.Under(t.Context(), space.URL(copied))
		refused(t, err, space.URL("out")+" is a job's unfinished output")
	}
	check(t, job.Abandon(t.Context(), job.parts, leading))
	holds(t, space, "out", "", "")
	_, err := job.Stage(t.Context(), "part-00000", "late", io.NewSectionReader(strings.NewReader("z"), 0, 1))
	refused(t, err, "is gone")
	holds(t, space, "out", "", "")
}

func TestACopyTakesNoClaim(t *testing.T) {
	store, space := newStore(t)
	check(t, stage(t, store, space.URL("all/whole"), "a", "old").publish(t))
	stage(t, store, space.URL("all/whole"), "b")
	stage(t, store, space.URL("all/begun"), "c")
	objects, err := store.Under(t.Context(), space.URL("all"))
	if err != nil || len(objects) != 2 || objects[0].URL != space.URL("all/whole/_SUCCESS") || objects[1].URL != space.URL("all/whole/part-00000") {
		t.Fatalf("got %v, %v", objects, err)
	}
	_, err = store.Under(t.Context(), space.URL("all/begun"))
	refused(t, err, "unfinished output")
}

func TestALateDeleteSparesWhatCameSince(t *testing.T) {
	store, space := newStore(t)
	for _, name := range []string{"_SUCCESS", "part-00001", claimName} {
		folder := "late" + name
		check(t, stage(t, store, space.URL(folder), "a", "old", "old").publish(t))
		job := stage(t, store, space.URL(folder), "b", "new")
		frozen, thaw, woken := make(chan struct{}), make(chan struct{}), make(chan error)
		var once atomic.Bool
		space.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodDelete && r.URL.RawQuery == "" && strings.HasSuffix(r.URL.Path, "/"+name) && !once.Swap(true) {
				close(frozen)
				<-thaw
			}
			server.ServeHTTP(w, r)
		})
		go func() { woken <- job.publish(t) }()
		<-frozen
		err := job.publish(t) // by the next leader
		if err == nil {
			err = stage(t, store, space.URL(folder), "c", "next", "job").publish(t)
		}
		err = cmp.Or(err, (&Output{Store: store, URL: job.URL, Job: "d", Overwrite: true}).Claim(t.Context()))
		close(thaw)
		<-woken
		check(t, err)
		if got := strings.Join(space.Names(folder), " "); got != "_SUCCESS "+claimName+" part-00000 part-00001" {
			t.Errorf("a late delete of %s left %s", name, got)
		}
	}
}

func TestWhatAppearsMeanwhileIsLeftAlone(t *testing.T) {
	store, space := newStore(t)
	for name, overwrite := range map[string]bool{"notes.txt": true, "_SUCCESS": false} {
		job := stage(t, store, space.URL(name), "a", "x")
		job.Overwrite = overwrite
		space.Put(name+"/"+name, "theirs")
		refused(t, job.publish(t), "--overwrite")
		check(t, job.Abandon(t.Context(), job.parts, leading))
		if info, err := store.stat(t.Context(), job.url(name)); info == nil || info.Size != int64(len("theirs")) {
			t.Fatalf("%s is now %+v, %v", name, info, err)
		}
		check(t, store.Remove(t.Context(), job.url(name)))
		holds(t, space, name, "", "")
	}
}

func TestOneOfManyJobsGetsAPrefix(t *testing.T) {
	store, space := newStore(t)
	var winners atomic.Int64
	var racing sync.WaitGroup
	for job := range 8 {
		racing.Go(func() {
			if err := (&Output{Store: store, URL: space.URL("out"), Job: fmt.Sprint(job)}).Claim(t.Context()); err == nil {
				winners.Add(1)
			} else if !strings.Contains(err.Error(), "is writing") {
				t.Error(err)
			}
		})
	}
	if racing.Wait(); winners.Load() != 1 {
		t.Fatalf("%d jobs got the prefix", winners.Load())
	}
	refused(t, (&Output{Store: store, URL: space.URL("out/in/side"), Job: "x"}).Check(t.Context()), "is writing "+space.URL("out;"))
}

// laterClock moves the Date of the server's answers on.
type laterClock struct{ http.ResponseWriter }

func (w laterClock) WriteHeader(status int) {
	w.Header().Set("Date", time.Now().Add(2*claimLife).UTC().Format(http.TimeFormat))
	w.ResponseWriter.WriteHeader(status)
}

func TestAnExpiredClaimIsTakenOver(t *testing.T) {
	store, space := newStore(t)
	sleeper := stage(t, store, space.URL("out"), "a", "first", "job")
	space.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(laterClock{w}, r) })
	successor := stage(t, store, space.URL("out"), "b", "second")
	refused(t, sleeper.Renew(t.Context()), "job b took")
	refused(t, sleeper.publish(t), "job b took")
	check(t, sleeper.Abandon(t.Context(), sleeper.parts, leading))
	check(t, successor.publish(t))
	holds(t, space, "out", "_SUCCESS part-00000", "second")
}
