package dashboard

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/browsertest"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// crowdedMesh has run one job of so many tasks on eight nodes of eight slots.
func crowdedMesh(tasks int) *fakeMesh {
	const nodes, slots = 8, 8
	mesh := &fakeMesh{status: client.MeshStatus{Leader: "node0"}}
	for i := range nodes {
		name := fmt.Sprint("node", i)
		mesh.status.Nodes = append(mesh.status.Nodes, api.NodeStatus{ID: name, Name: name, State: api.Alive, Slots: slots})
	}
	start := tracker.Time(time.Now().Add(-time.Hour).UnixNano())
	job := client.JobInfo{ID: "j", Name: "crowd", State: client.Succeeded, Submitted: start, Stages: []tracker.StageInfo{{Kind: "map"}, {Kind: "reduce"}}}
	random, free := rand.New(rand.NewPCG(1, 2)), slices.Repeat([]tracker.Time{start}, nodes*slots)
	for i := range tasks {
		slot, stage := slices.Index(free, slices.Min(free)), 3*i/tasks/2
		end := free[slot] + tracker.Time(200*time.Millisecond) + tracker.Time(random.Int64N(int64(time.Second)))
		job.Attempts = append(job.Attempts, client.AttemptInfo{
			ID: tracker.AttemptID(i + 1), Stage: stage, Kind: job.Stages[stage].Kind, Task: i,
			Node: mesh.status.Nodes[slot/slots].Name, State: tracker.AttemptSucceeded, Start: free[slot], End: end,
		})
		free[slot], job.Ended = end, max(job.Ended, end)
	}
	mesh.activity.Jobs = []client.JobInfo{job}
	return mesh
}

// zoomFrames zooms a little in or out in each frame, with nearly every task in
// view. It returns the milliseconds from each frame to the next.
const zoomFrames = `async (frames) => {
	const canvas = document.querySelector("canvas"), gaps = [];
	let last = await new Promise(requestAnimationFrame);
	for (let i = 0; i < frames; i++) {
		canvas.dispatchEvent(new WheelEvent("wheel", {ctrlKey: true, deltaY: i % 20 < 10 ? -1 : 1, clientX: 600}));
		const now = await new Promise(requestAnimationFrame);
		gaps.push(now - last);
		last = now;
	}
	return gaps;
}`

func BenchmarkTaskStream(b *testing.B) {
	browser := browsertest.Start(b)
	for _, tasks := range []int{10_000, 50_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			page := browser.Open(b, serve(b, Config{Mesh: crowdedMesh(tasks)}).URL())
			page.Shows("footer", ",000 attempts")
			var gaps []float64
			before := page.CPUTime()
			for b.Loop() {
				gaps = append(gaps, browsertest.Call[[]float64](page, zoomFrames, 200)...)
			}
			slices.Sort(gaps)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((page.CPUTime()-before).Seconds()*1000/float64(len(gaps)), "cpu-ms/frame")
			b.ReportMetric(gaps[len(gaps)/2], "median-frame-ms")
			b.ReportMetric(gaps[len(gaps)*95/100], "p95-frame-ms")
		})
	}
}
