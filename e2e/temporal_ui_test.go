package e2e

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

// temporalUI makes the requests of a browser that has followed the link of signalbox ui.
type temporalUI struct {
	t       testing.TB
	browser *http.Client
	base    string
}

func (w *world) openTemporalUI() temporalUI {
	w.t.Helper()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	response, err := browser.Get(strings.TrimSpace(w.cli("ui", "--print")))
	if err != nil || response.StatusCode != http.StatusOK {
		w.t.Fatalf("the link gave %v, %v", response, err)
	}
	response.Body.Close()
	root, _, _ := strings.Cut(strings.TrimPrefix(response.Request.URL.Path, "/"), "/")
	return temporalUI{w.t, browser, "http://" + response.Request.URL.Host + "/" + root + "/temporal"}
}

func (ui temporalUI) api(method, path, body string) result {
	ui.t.Helper()
	request, err := http.NewRequestWithContext(ui.t.Context(), method, ui.base+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		ui.t.Fatal(err)
	}
	response, err := ui.browser.Do(request)
	if err != nil {
		ui.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		ui.t.Fatalf("%s %s: %s %s", method, path, response.Status, text)
	}
	return parseResult(ui.t, string(text))
}

func workflowPath(id string) string { return "/namespaces/default/workflows/" + url.PathEscape(id) }

func (ui temporalUI) summaryOf(workflowID string) string {
	summary, _ := base64.StdEncoding.DecodeString(ui.api("GET", workflowPath(workflowID), "").str("executionConfig.userMetadata.summary.data"))
	return string(summary)
}

func (ui temporalUI) signal(workflowID, name string, payload obj) {
	// Bytes are written in base64, as the page writes them.
	ui.api("POST", workflowPath(workflowID)+"/signal/"+name, string(models.JSON(obj{"input": obj{"payloads": []obj{
		{"metadata": obj{"encoding": []byte("json/plain")}, "data": models.JSON(payload)},
	}}})))
}

// readAndSteer reads a run that waits in its design phase, and passes that phase's gate by a signal.
func (ui temporalUI) readAndSteer(w *world, plan result) {
	ui.t.Helper()
	contains(ui.t, ui.summaryOf(plan.runID()), threePhases)
	w.eventually("the first phase", func() bool { return ui.api("GET", workflowPath(plan.runID()), "").count("pendingChildren") > 0 })
	ui.api("GET", workflowPath(plan.runID())+"/history", "").want("history.events.0.eventType", "EVENT_TYPE_WORKFLOW_EXECUTION_STARTED")
	w.cli("next")
	ui.signal(models.PhaseWorkflowID(plan.runID(), "design"), "gate", obj{"check_ids": []string{"design-done"}})
	w.eventually("the signal's gate", func() bool { return w.json("next").str("work_item.phase_id") == "implement" })
}

func TestTemporalsUIShowsARunAndSendsSignals(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	plan := w.json("plan", threePhases)
	ui := w.openTemporalUI()
	ui.api("GET", "/settings", "").want("DisableNewsFetch", true, "NotifyOnNewVersion", false, "WorkflowSignalDisabled", false)
	ui.readAndSteer(w, plan)
}

func TestTheDaemonsPagesAnswerOnlyTheBrowserThatWasLetIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	run := w.json("plan", threePhases).runID()
	ui := w.openTemporalUI()
	status := func(browser *http.Client, address, origin, host string) int {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		request.Header.Set("Origin", origin)
		request.Host = host
		response, err := browser.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response.StatusCode
	}
	board := strings.TrimSuffix(ui.base, "temporal") + "board/"
	for _, page := range []string{board, board + "inbox", ui.base + "/", ui.base + "/render?content=a", ui.base + "/api/v1" + workflowPath(run) + "/history"} {
		got := [...]int{status(ui.browser, page, "", ""), status(&http.Client{}, page, "", ""),
			status(ui.browser, page, "http://example.test", ""), status(ui.browser, page, "", "example.test")}
		if got != [...]int{200, 401, 403, 403} {
			t.Errorf("%s answers its browser, another, a foreign origin and a foreign Host with %v", page, got)
		}
	}
}
