//go:build browser

package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// tab is a headless Chromium that has followed a link of signalbox ui.
// Its test fails if a page asks anything of another host or port, breaks its content policy, or throws.
type tab struct {
	w   *world
	ctx context.Context
	// door is the one host and port that pages may use.
	door string

	mu     sync.Mutex
	faults []string
}

func chromiumPath(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("the browser tests need chromium on PATH")
	return ""
}

func (w *world) browse(uiFlags ...string) *tab {
	w.t.Helper()
	link := strings.TrimSpace(w.cli(append([]string{"ui", "--print"}, uiFlags...)...))
	address, err := url.Parse(link)
	if err != nil {
		w.t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromiumPath(w.t)), chromedp.WindowSize(1440, 900), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Frames stay in the page's process, where their requests are seen, and no request leaves the machine.
		chromedp.Flag("disable-features", "site-per-process,IsolateSandboxedIframes,Translate"),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	// Chromium is newer than the protocol's bindings, which complain of events that they do not know.
	ctx, closeTab := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	b := &tab{w: w, ctx: ctx, door: address.Host}
	chromedp.ListenTarget(ctx, b.watch)
	w.t.Cleanup(func() {
		if w.t.Failed() {
			var text string
			limited, cancel := context.WithTimeout(ctx, 5*time.Second)
			_ = chromedp.Run(limited, chromedp.Evaluate(pageText, &text))
			cancel()
			w.t.Logf("the page says:\n%s", text)
		}
		closeTab()
		stopBrowser()
		for _, fault := range b.takeFaults() {
			w.t.Error(fault)
		}
	})
	if err := chromedp.Run(ctx); err != nil {
		w.t.Fatal(err)
	}
	b.do(chromedp.Navigate(link))
	return b
}

func (b *tab) watch(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	requested := func(link string) {
		if to, err := url.Parse(link); err != nil || (to.Host != b.door && !slices.Contains([]string{"data", "blob", "about"}, to.Scheme)) {
			b.faults = append(b.faults, "a page asked for "+link)
		}
	}
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		requested(event.Request.URL)
	case *network.EventWebSocketCreated:
		requested(event.URL)
	case *log.EventEntryAdded:
		if strings.Contains(event.Entry.Text, "Content Security Policy") {
			b.faults = append(b.faults, event.Entry.Text)
		}
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, event.ExceptionDetails.Error())
	}
}

func (b *tab) takeFaults() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults := b.faults
	b.faults = nil
	return faults
}

func (b *tab) do(actions ...chromedp.Action) {
	b.w.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Run(ctx, actions...); err != nil {
		b.w.t.Fatal(err)
	}
}

func (b *tab) run(script string) { b.w.t.Helper(); b.do(chromedp.Evaluate(script, nil)) }

func (b *tab) press(keys string) { b.w.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

func (b *tab) click(selector string) {
	b.w.t.Helper()
	b.do(chromedp.Click(selector, chromedp.ByQuery))
}

// choose clicks the visible element whose text begins with label.
func (b *tab) choose(selector, label string) {
	b.w.t.Helper()
	element := fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.checkVisibility({visibilityProperty: true}) && e.innerText.trim().startsWith(%q))", selector, label)
	b.until(element)
	b.run(element + ".click()") // the pointer would miss a menu that is still moving
}

// open follows a link from the current page.
func (b *tab) open(link string) {
	b.w.t.Helper()
	var here string
	b.do(chromedp.Location(&here))
	base, _ := url.Parse(here)
	target, err := base.Parse(link)
	if err != nil {
		b.w.t.Fatal(err)
	}
	b.do(chromedp.Navigate(target.String()))
}

// until waits for a script's condition, also across a change of page.
func (b *tab) until(condition string) {
	b.w.t.Helper()
	b.w.eventually(condition, func() bool {
		var holds bool
		return chromedp.Run(b.ctx, chromedp.Evaluate("Boolean("+condition+")", &holds)) == nil && holds
	})
}

// documents includes the frames in which the Temporal UI shows Markdown.
const (
	documents = `[document, ...[...document.querySelectorAll("iframe")].map((frame) => frame.contentDocument)]`
	pageText  = documents + `.map((page) => page?.body?.innerText).join("\n")`
)

func (b *tab) shows(words ...string) {
	b.w.t.Helper()
	for _, word := range words {
		b.w.eventually("the page to show "+word, func() bool {
			var text string
			return chromedp.Run(b.ctx, chromedp.Evaluate(pageText, &text)) == nil && strings.Contains(text, word)
		})
	}
}

// photograph keeps a screenshot among the test's artifacts: see go test -artifacts.
func (b *tab) photograph(name string) {
	b.w.t.Helper()
	var png []byte
	b.do(chromedp.CaptureScreenshot(&png))
	if err := os.WriteFile(filepath.Join(b.w.t.ArtifactDir(), name+".png"), png, 0o600); err != nil {
		b.w.t.Fatal(err)
	}
}
