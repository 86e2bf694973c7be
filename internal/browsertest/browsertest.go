// Package browsertest owns the headless Chromium in which tests use the dashboard.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
)

// patience is how long a page may take to show something.
const patience = 2 * time.Minute

// ReboundHost is a foreign name that the browser resolves to 127.0.0.1.
const ReboundHost = "rebound.localhost"

// Browser is a Chromium with a fresh profile, which ends with the test that started it.
type Browser struct{ ctx context.Context }

// Start skips the test if chromium is not on PATH, unless MRNODE_REQUIRE_BROWSER is set.
func Start(t testing.TB) *Browser {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("MRNODE_REQUIRE_BROWSER") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.WindowSize(1280, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP "+ReboundHost+" 127.0.0.1"),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return &Browser{ctx}
}

// Page is a window. An exception in it, or a breach of its security policy, fails the test.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// Open shows url in a new window.
func (b *Browser) Open(t testing.TB, url string) *Page {
	ctx, closeWindow := chromedp.NewContext(b.ctx, chromedp.WithNewWindow(true))
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Errorf("in the page: %v", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeWindow()
		<-drained
	})
	p := &Page{t, ctx}
	p.do(chromedp.Navigate(url))
	return p
}

func (p *Page) do(action chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, action); err != nil {
		p.t.Fatal(err)
	}
}

// Call calls a JavaScript function in the page, and awaits its result.
func Call[Result any](p *Page, function string, args ...any) Result {
	p.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		p.t.Fatal(err)
	}
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[Result](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", function, err)
	}
	return result
}

// Await waits until a JavaScript function returns true.
func (p *Page) Await(function string, args ...any) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !Call[bool](p, function, args...); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s with %q; the page says:\n%s", function, args, Call[string](p, "() => document.body.innerText"))
		}
	}
}

// Shows waits until an element that matches a CSS selector has all the texts in it.
func (p *Page) Shows(selector string, texts ...string) {
	p.t.Helper()
	p.Await(`(selector, texts) => [...document.querySelectorAll(selector)].some((e) => (texts ?? []).every((t) => e.textContent.includes(t)))`,
		selector, texts)
}

// Use waits for a link or button that has text in it, and works it by keyboard.
func (p *Page) Use(selector, text string) {
	p.t.Helper()
	p.Focus(selector, text)
	p.Type("\r")
}

// Focus waits for an element that has text in it, and gives it the focus.
func (p *Page) Focus(selector, text string) {
	p.t.Helper()
	p.Await(`(selector, text) => {
		const found = [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text));
		found?.focus();
		return found === document.activeElement;
	}`, selector, text)
}

// Type presses keys, as package kb of chromedp names them.
func (p *Page) Type(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// CPUTime returns the processor time that the page's main thread has used.
func (p *Page) CPUTime() time.Duration {
	p.t.Helper()
	_, enableErr := chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{})
	result, err := chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})
	i := slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" })
	if i < 0 {
		p.t.Fatal("the browser does not tell its processor time: ", enableErr, err)
	}
	return time.Duration(result.Metrics[i].Value * float64(time.Second))
}

// Point moves the mouse to a place in the window.
func (p *Page) Point(x, y float64) {
	p.t.Helper()
	p.do(chromedp.MouseEvent("mouseMoved", x, y))
}

// Click clicks at a place in the window.
func (p *Page) Click(x, y float64) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(x, y))
}
