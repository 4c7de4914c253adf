package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/models"
)

const conversation = "speed"

func (l *load) hook(event string, fields obj) time.Duration {
	payload := obj{"session_id": conversation, "cwd": l.workspace, "hook_event_name": event}
	maps.Copy(payload, fields)
	return l.running(string(models.JSON(payload)), "hook", "claude")()
}

var hostProbes = []probe{
	{"hook: session start", func(l *load) time.Duration { l.newRun(); return l.hook("SessionStart", obj{"source": "compact"}) }},
	{"hook: prompt", func(l *load) time.Duration { return l.hook("UserPromptSubmit", obj{"prompt": l.objective}) }},
	{"hook: skill load", func(l *load) time.Duration {
		l.newRun()
		return l.hook("PostToolUse", obj{"tool_name": "Skill", "tool_input": obj{"skill": "api-designer"}, "tool_response": obj{"success": true}})
	}},
	{"hook: stop", func(l *load) time.Duration { l.newRun(); return l.hook("Stop", nil) }},
	tool("sync_runtime_context", nil),
	{"validate_route", func(l *load) time.Duration {
		run := l.newRun()
		l.tool("sync_runtime_context", nil)
		return l.tool("validate_route", obj{"route_proposal": run.address(obj{"risk": "R1", "primary_selection": obj{"capability_id": run.Item.PrimarySkillID}})})
	}},
}

func (l *load) openBoard() {
	l.browser = &http.Client{Jar: must(cookiejar.New(nil))}
	l.board = l.fetch(strings.TrimSpace(l.cli("ui", "--board", "--print")))
}

// fetch reads a page, and returns the address that it ended up at.
func (l *load) fetch(link string) string {
	response, err := l.browser.Get(link)
	check(err)
	defer response.Body.Close()
	must(io.Copy(io.Discard, response.Body))
	expect(response.StatusCode == http.StatusOK, "%s answered %s", link, response.Status)
	return response.Request.URL.String()
}

func (l *load) page(path string) time.Duration { return timed(func() { l.fetch(l.board + path) }) }

var boardProbes = []probe{
	{"board: runs", func(l *load) time.Duration { return l.page("") }},
	{"board: a phased run", func(l *load) time.Duration { return l.page("run?id=" + l.newRun().RunID) }},
	{"board: a goal", func(l *load) time.Duration { return l.page("run?id=" + l.goal.RunID) }},
	{"board: inbox", func(l *load) time.Duration { return l.page("inbox") }},
	command("ui --print"),
}

func (l *load) configureEvaluation() {
	l.write(config.Path(l.data()), "evaluation: {adapters: {router: {kind: builtin}}, authorizations: {local: {adapter: router, budget: 100000}}}")
	var suite strings.Builder
	for i := range 20 * l.scale {
		fmt.Fprintf(&suite, `{"prompt": "%s %d", "expect": {"envelope": "single"}}`+"\n", oneStep, i)
	}
	l.write("suite.jsonl", suite.String())
	l.cli("eval", "seal", "suite.jsonl")
}

var evaluationArgs = obj{"authorization_ref": "local", "sealed_case_ref": "suite"}

func (l *load) comparisonArgs() obj {
	evaluate := func() string {
		return call[struct {
			ID string `json:"evaluation_run_id"`
		}](l.session, "run_model_evaluation", evaluationArgs).ID
	}
	return obj{"authorization_ref": "local", "baseline_run_id": evaluate(), "candidate_run_id": evaluate()}
}

var evaluationProbes = []probe{
	tool("run_model_evaluation", evaluationArgs),
	{"compare_evaluations", func(l *load) time.Duration { return l.tool("compare_evaluations", l.comparisonArgs()) }},
	{"export_router_artifact", func(l *load) time.Duration {
		compared := call[struct {
			Ref string `json:"comparison_ref"`
		}](l.session, "compare_evaluations", l.comparisonArgs())
		return l.tool("export_router_artifact", obj{"authorization_ref": "local", "comparison_ref": compared.Ref})
	}},
	command("eval run suite.jsonl"), command("eval compare"),
}
