package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/browsertest"
)

const markup = `<img src=x onerror="document.title='ran'"><b>bold`

var dashboardLink = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/\n`)

// viewer is a user of "mrnode dev" who has a browser.
type viewer struct {
	*user
	browser *browsertest.Browser
	// devLink leads to the dashboard of "dev", and uiLink to that of a "ui" that was told only of the first leader.
	devLink, uiLink string
	leader          string
}

func TestDashboard(t *testing.T) {
	v := viewer{user: newUser(t)}
	v.browser = browsertest.Start(t)
	dev := v.start("dev", "--nodes", "3", "--slots", "2")
	v.eventually("the mesh", func() bool { return strings.Count(dev.stdout.String(), "\n") == 2 })
	for line := range strings.Lines(dev.stdout.String()) {
		v.env = append(v.env, strings.TrimSpace(strings.TrimPrefix(line, "export ")))
	}
	var status client.MeshStatus
	v.json(&status, "status")
	leader := status.Nodes[slices.IndexFunc(status.Nodes, func(n api.NodeStatus) bool { return n.Name == status.Leader })]
	ui := v.start("ui", "--peer", leader.Addr)
	v.leader, v.devLink, v.uiLink = leader.Name, v.linkIn(&dev.stderr), v.linkIn(&ui.stdout)

	// In this order, since the last ones kill nodes.
	for _, scenario := range []struct {
		name string
		run  func(viewer)
	}{
		{"a foreign host is refused", viewer.foreignHost},
		{"a failed job shows its error and log as text", viewer.failedJob},
		{"files show as text", viewer.files},
		{"a job is cancelled", viewer.cancelJob},
		{"a job is followed while its leader is killed", viewer.followJob},
		{"a lost majority is explained", viewer.loseMajority},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			v := v
			v.user = &user{T: t, dir: v.dir, env: v.env}
			scenario.run(v)
		})
	}

	page := v.browser.Open(t, v.uiLink)
	page.Shows(".pulse", "live")
	for _, p := range []*process{ui, dev} {
		v.check(p.Process.Signal(os.Interrupt))
		v.exits(p, 0)
	}
	page.Shows("#notices", "server has stopped")
}

func (v viewer) linkIn(printed *output) string {
	v.eventually("the link", func() bool { return dashboardLink.MatchString(printed.String()) })
	return strings.TrimSpace(dashboardLink.FindString(printed.String()))
}

func (v viewer) foreignHost() {
	req, err := http.NewRequest(http.MethodPost, v.devLink+"api/nodes/a/kill", nil)
	v.check(err)
	req.Host = browsertest.ReboundHost + ":" + req.URL.Port()
	req.Header.Set("Origin", "http://"+req.Host)
	resp, err := http.DefaultClient.Do(req)
	v.check(err)
	defer resp.Body.Close()
	v.equal(resp.Status, "403 Forbidden")
	v.browser.Open(v.T, strings.Replace(v.devLink, "127.0.0.1", browsertest.ReboundHost, 1)).Shows("body", "answers only at 127.0.0.1")
}

func (v viewer) wantNoMarkup(page *browsertest.Page) {
	v.Helper()
	if browsertest.Call[bool](page, `() => document.querySelector("main img, main b") !== null || document.title === "ran"`) {
		v.Fatal("a user's text became markup")
	}
}

func (v viewer) failedJob() {
	v.write("in.txt", "one\n")
	v.write("complaint", markup+"\x1b[2J\u202e\n")
	page := v.browser.Open(v.T, v.uiLink+"#/jobs")
	// What happens while the page is hidden is there when it comes back.
	const setHidden = `(value) => document.dispatchEvent(new Event("visibilitychange", Object.defineProperty(document, "hidden", {value, configurable: true})))`
	page.Shows("main", "No job has run yet")
	browsertest.Call[bool](page, setHidden, true)
	v.exits(v.start("stream", "-i", "in.txt", "--name", markup, "--mapper", "cat "+shellWord(filepath.Join(v.dir, "complaint"))+" >&2; exit 7"), 1)
	page.Shows("main", "No job has run yet")
	browsertest.Call[bool](page, setHidden, false)

	page.Shows("tr", markup, "failed")
	v.wantNoMarkup(page)
	page.Use("td a", markup)
	page.Shows("h1", markup)
	page.Shows("[aria-label=Error] pre", "exited with code 7")
	page.Focus("canvas", "")
	page.Type(kb.ArrowRight)
	page.Shows(".tip", "map 0.0", "failed", markup)
	v.wantNoMarkup(page)
	page.Type(kb.Enter)
	page.Shows("[aria-label=Log] pre", markup+`\x1b[2J\u202e`)
	v.wantNoMarkup(page)
}

func (v viewer) files() {
	const name = "50% [of] #1? " + markup + ".html"
	v.write("page", markup+"\r\n"+strings.Repeat("filler\n", 6000)+"the end\n")
	v.ok("fs", "put", "page", "/site/"+name)
	page := v.browser.Open(v.T, v.uiLink)
	page.Use("nav a", "Files")
	page.Use("td a", "site/")
	page.Use("td a", name)
	page.Shows("h1", name)
	page.Shows("[aria-label=Blocks] tr", "3 of 3", "abc")
	page.Shows("[aria-label=Preview] pre", markup+"\nfiller\n")
	v.wantNoMarkup(page)
	page.Use("[aria-label=Preview] button", "Next")
	page.Shows("[aria-label=Preview] pre", "filler\nthe end\n")
}

// startHeld starts a job of six maps, which wait until the file gate exists.
func (v viewer) startHeld(gate string) (id string) {
	for i := range 6 {
		v.write(fmt.Sprintf("held/%d.txt", i), "line\n")
	}
	mapper := fmt.Sprintf("echo waiting >&2; until [ -e %s ]; do sleep 0.1; done; cat", shellWord(filepath.Join(v.dir, gate)))
	return strings.TrimSpace(v.ok("stream", "-i", "held", "--split-size", "5", "--mapper", mapper, "--reducer", "cat", "-o", "mesh:/"+gate, "--detach"))
}

func (v viewer) cancelJob() {
	id := v.startHeld("never")
	page := v.browser.Open(v.T, v.uiLink+"#/jobs/"+id)
	page.Shows("[aria-label=Stages]", "6 running")
	place := browsertest.Call[[2]float64](page, `() => {
		const {left, top} = document.querySelector("canvas").getBoundingClientRect();
		return [left + 200, top + 40];
	}`)
	v.eventually("a bar to grow under the pointer", func() bool {
		page.Point(place[0], place[1])
		return browsertest.Call[bool](page, `() => document.querySelector(".tip") !== null`)
	})
	page.Click(place[0], place[1])
	page.Shows("[aria-label=Log] pre", "waiting")
	page.Use(".heading a[href$='"+id+"']", "")
	browsertest.Call[bool](page, `() => Boolean(window.confirm = () => true)`)
	page.Use("button", "Cancel job")
	page.Shows(".heading", "cancelled")
}

func (v viewer) followJob() {
	page := v.browser.Open(v.T, v.uiLink+"#/jobs/"+v.startHeld("go"))
	page.Shows("[aria-label=Stages]", "0/6", "6 running")
	v.browser.Open(v.T, v.devLink).Use(fmt.Sprintf("[aria-label='Kill %s']", v.leader), "")
	page.Shows("[aria-label=Events]", "is now the leader", "node "+v.leader+" was lost")
	v.write("go", "")
	page.Shows(".heading", "succeeded")
	page.Shows("[aria-label=Counters] tr", "reduce_output_records6")
	page.Shows("[aria-label=Attempts] tr", "lost"+v.leader)
	for _, mark := range []string{"--text", "--bad"} { // the new leader, and the lost node
		page.Await(`(ink) => {
			const canvas = document.querySelector("canvas");
			const row = canvas.getContext("2d").getImageData(0, 21, canvas.width, 1).data;
			const hex = Array.from(row, (byte) => byte.toString(16).padStart(2, "0")).join("");
			return hex.match(/.{8}/g).includes(getComputedStyle(canvas).getPropertyValue(ink).slice(1) + "ff");
		}`, mark)
	}
	page.Use("nav a", "Mesh")
	page.Shows("[aria-label=Nodes] tr", v.leader+"dead")
	if browsertest.Call[bool](page, `() => document.querySelector("main").textContent.includes("Kill")`) {
		v.Error(`"ui" offers to kill nodes`)
	}
}

func (v viewer) loseMajority() {
	page := v.browser.Open(v.T, v.devLink+"#/mesh")
	press := func(action, node string) { page.Use(fmt.Sprintf("[aria-label='%s %s']", action, node), "") }
	other := strings.Replace("ab", v.leader, "", 1)[:1]
	press("Freeze", other)
	page.Shows("[aria-label=Nodes] tr", other+"frozen")
	page.Shows("#notices", "The mesh has no leader")
	press("Restart", v.leader)
	page.Shows(".pulse", "live")
	press("Thaw", other)
	page.Shows(".figures", "all alive")
}
