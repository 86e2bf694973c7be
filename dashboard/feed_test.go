package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// watchFor is a page that stays open for a while. It returns the updates that it got.
func watchFor(t *testing.T, f *feed, cursor uint64, d time.Duration) (updates []update) {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	w := httptest.NewRecorder()
	f.ServeHTTP(w, httptest.NewRequestWithContext(ctx, "GET", fmt.Sprint("/?cursor=", cursor), nil))
	for message := range strings.SplitSeq(strings.TrimSpace(w.Body.String()), "\n\n") {
		var u update
		if err := json.Unmarshal([]byte(strings.TrimPrefix(message, "data: ")), &u); err != nil {
			t.Error(err)
		}
		updates = append(updates, u)
	}
	return updates
}

func withFeed(t *testing.T, test func(*testing.T, *fakeMesh, *feed)) {
	synctest.Test(t, func(t *testing.T) {
		mesh := &fakeMesh{status: client.MeshStatus{Leader: "a"}}
		f := newFeed(mesh)
		go f.run(t.Context(), func() {})
		test(t, mesh, f)
	})
}

func TestPagesShareOnePollAndHearOnlyOfChanges(t *testing.T) {
	withFeed(t, func(t *testing.T, mesh *fakeMesh, f *feed) {
		for range 5 {
			go func() {
				if updates := watchFor(t, f, 0, 9500*time.Millisecond); len(updates) > 2 || updates[len(updates)-1].Status.Leader != "a" {
					t.Errorf("a mesh at rest gave %+v", updates)
				}
			}()
		}
		time.Sleep(time.Hour)
		mesh.with(func() {
			if mesh.polls != 10 || mesh.asked[0] != 0 || mesh.asked[1] == 0 {
				t.Errorf("five pages that were open for ten seconds made %d polls, since %v", mesh.polls, mesh.asked)
			}
		})
		latest, _ := f.since(0)
		if updates := watchFor(t, f, latest.Cursor, pollEvery/2); !updates[len(updates)-1].Reset {
			t.Error("a page that came back after an hour kept what the mesh may have forgotten")
		}
	})
}

func TestTheLastStateOutlastsTheLeaderAndTheMesh(t *testing.T) {
	withFeed(t, func(t *testing.T, mesh *fakeMesh, f *feed) {
		after := func(change func()) update {
			mesh.with(change)
			watchFor(t, f, 0, 5*time.Second)
			state, _ := f.since(0)
			return state
		}
		led := after(func() { mesh.activity.Jobs = []client.JobInfo{{ID: "j", State: client.Running}} })
		if s := after(func() { mesh.status = client.MeshStatus{Paused: "no majority"} }); s.Status.Paused == "" || len(s.Jobs) != 1 || s.Now <= led.Now {
			t.Errorf("without a leader: %+v", s)
		}
		if s := after(func() { mesh.failure = errors.New("silence") }); s.Problem != "silence" || s.Status == nil || len(s.Jobs) != 1 {
			t.Errorf("without a mesh: %+v", s)
		}
		if s := after(func() { mesh.failure, mesh.status = nil, client.MeshStatus{Leader: "b"} }); s.Problem != "" || s.Status.Leader != "b" {
			t.Errorf("afterwards: %+v", s)
		}
	})
}

func TestAPageThatMissesUpdatesCatchesUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m mirror
	var cursor uint64
	truth, page := map[tracker.AttemptID]int{}, map[tracker.AttemptID]int{}
	for step := range 2000 {
		info := client.AttemptInfo{ID: tracker.AttemptID(random.IntN(40)), Task: random.IntN(3)}
		activity := tracker.Activity{Jobs: []client.JobInfo{{ID: "j", Attempts: []client.AttemptInfo{info}}}}
		if random.IntN(50) == 0 {
			clear(truth)
			m.replace(activity)
		} else {
			m.add(activity)
		}
		truth[info.ID] = info.Task
		if random.IntN(4) > 0 {
			continue
		}
		u := m.since(cursor)
		if cursor = u.Cursor; u.Reset {
			clear(page)
		}
		for _, attempt := range u.Attempts {
			page[attempt.ID] = attempt.Task
		}
		if again := m.since(cursor); !maps.Equal(page, truth) || again.Reset || len(again.Attempts) > 0 {
			t.Fatalf("step %d: the page has %v and is still owed %+v; want %v", step, page, again, truth)
		}
	}
}
