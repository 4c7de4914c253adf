//go:build browser

package e2e

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/chromedp/cdproto/input"

	"github.com/signalbox-mcp/signalbox/models"
)

// openTab chooses a tab of a workflow's page in the Temporal UI.
func (b *tab) openTab(name string) { b.w.t.Helper(); b.click(`a[href$="/` + name + `"]`) }

// signal fills in and sends the form of the workflow's page.
func (b *tab) signal(name, payload string) {
	b.w.t.Helper()
	b.choose("button", "More Actions")
	b.choose("[role=menuitem]", "Send a Signal")
	b.choose("dialog[open] [data-testid=signal-select-button]", "")
	b.choose("[role=option]", name)
	b.until(`document.querySelector("dialog[open] #signal-select").value && !document.querySelector("dialog[open] [aria-expanded=true]")`)
	b.run(`document.querySelector("dialog[open] [contenteditable]").focus()`)
	b.do(input.InsertText(payload))
	b.until(`document.activeElement.isContentEditable && document.activeElement.textContent`)
	b.photograph("signal")
	b.click("dialog[open] [type=submit]")
}

func TestBrowserReadsAndSignalsRunsInTemporalsUI(t *testing.T) {
	const hostile = "Fix <i>a</i> ![b](http://example.test/b) http://example.test/c --force $d$ `e` 1/2"
	w := newWorld(t)
	w.addUsualSkills()
	w.write(".signalbox/checks.yaml", "approvals: [release]")
	a := w.agent()
	finished := a.plan(threePhases)
	a.pass(a.pass(a.pass(finished)))
	waiting := a.call("plan_work", obj{"objective": hostile, "phases": []string{"release", "verify"}})

	b := w.browse()
	b.click(fmt.Sprintf(`a[href*="/%s/"]`, finished.runID()))
	b.shows("COMPLETED", "design: Design the orders API", "implement: implement it", "verify: verify it")
	b.photograph("finished")
	b.openTab("user-metadata")
	b.shows(threePhases)

	b.open("../../" + waiting.runID())
	b.openTab("user-metadata")
	b.shows(hostile, "Waiting for phase 1 of 2, which needs approval", waiting.runID()+"/release")
	b.until(documents + `.slice(1).every((frame) => !frame.querySelector("main :not(p, code)"))`)

	b.open("../../" + url.PathEscape(waiting.runID()+"/release"))
	b.openTab("user-metadata")
	b.shows(`Send the approval signal with {"action": "approve"}`)
	b.photograph("waiting")
	b.signal("approval", `{"action": "approve"}`)
	w.eventually("the approval", func() bool {
		return w.json("status", waiting.runID()).str("phases.0.approval.decided_via") == models.ViaSignal
	})

	b.click("#signalbox-board")
	b.shows("All workspaces", hostile)
	b.click(`#closed a.aside`)
	b.shows("COMPLETED", finished.runID())
}
