//go:build browser

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (b *tab) focuses(selector string) {
	b.w.t.Helper()
	b.until(fmt.Sprintf("document.activeElement.matches(%q)", selector))
}

func (b *tab) prefer(scheme string) {
	b.w.t.Helper()
	b.do(emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}))
}

func TestBrowserApprovesAConsentOnTheBoardByKeyboard(t *testing.T) {
	w := newWorld(t)
	w.addUsualSkills()
	a, b := w.agent(), w.browse("--board")
	b.shows("No runs here yet", "Live")

	// What arrives later neither reloads the page nor takes the focus.
	b.run("window.unreloaded = true")
	locked := a.awaitConsent("Add rate limits")
	b.shows("Add rate limits", "Needs you")
	b.press("j")
	a.plan(threePhases)
	b.shows(threePhases)
	b.until(`window.unreloaded && document.activeElement.textContent == "Add rate limits" && document.title.startsWith("(1)")`)
	b.photograph("runs")

	b.press("i")
	b.shows("It knows the fixtures", "Live")
	b.photograph("inbox")
	b.press("j" + kb.Tab + kb.Tab)
	b.focuses("button.approve")
	b.press(kb.Enter)
	b.shows("Approved.", "Nothing waits for you")
	w.json("status", locked.runID()).want("phases.0.consents.0.status", "approved", "phases.0.consents.0.decided_via", "board")

	const background = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
	b.prefer("dark")
	b.until(background + " < 50")
	b.prefer("light")
	b.until(background + " > 200")

	w.stopDaemon()
	b.shows("The daemon has stopped")
}

func TestBrowserWalksAGoalOf200Items(t *testing.T) {
	w := newWorld(t)
	a, b := w.agent(), w.browse("--board")
	goal := a.planBoardGoal(200, 20)
	held := a.call("get_next_work", obj{"workflow_run_id": goal.runID(), "claimant": "one"})
	b.open(goal.boardLink())
	b.shows("Live")
	b.until(`document.querySelectorAll("#boxes a").length == 200 && [...document.querySelectorAll("#boxes a")].every((item) => {
		const [box, words] = [item.querySelector(".box"), item.querySelector("text")].map((part) => part.getBoundingClientRect());
		return words.right <= box.right && words.height >= 11;
	})`)
	b.photograph("goal")

	b.press("p")
	b.focuses("#boxes .active")
	b.press(kb.Enter)
	b.shows("claimed by one", "Needed by")
	a.pass(held)
	b.focuses("#boxes .done[aria-current]")
	b.press(kb.ArrowRight)
	b.focuses("#boxes a:not([aria-current])")
	b.press(kb.Escape)
	b.until(`!document.querySelector("aside")`)
	b.click("#k-ready")
	b.focuses("#boxes .ready[aria-current]")
	b.press("f")
	b.until(`pane.scrollWidth == pane.clientWidth && pane.scrollHeight == pane.clientHeight`)
}

func TestBrowserGivesAnotherOriginNothing(t *testing.T) {
	w := newWorld(t)
	w.addUsualSkills()
	locked := w.agent().awaitConsent("Add rate limits")
	b := w.browse("--board")
	b.open("inbox")
	var inbox, form string
	b.do(chromedp.Location(&inbox), chromedp.OuterHTML("form", &form, chromedp.ByQuery))

	// Another port of this host is the nearest stranger: the browser sends it the same cookies. This one even knows the secret path.
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><link rel="icon" href="data:,">`+strings.Replace(form, "<form", `<form action="`+inbox+`"`, 1))
	}))
	defer stranger.Close()
	b.open(stranger.URL)
	b.run(fmt.Sprintf("fetch(%q, {credentials: 'include'}).catch(() => window.refused = true)", inbox))
	b.until("window.refused")
	b.click("button.approve")
	b.shows("Signalbox answers only its own pages")
	w.json("status", locked.runID()).want("phases.0.consents.0.status", "proposal-required")

	// That visit is also the proof that every browser test notices a request to anywhere else.
	contains(t, strings.Join(b.takeFaults(), "\n"), "a page asked for "+stranger.URL)
}
