package main

import (
	"fmt"
	"maps"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	threePhases = "Design the orders API, implement it, then verify it"
	oneStep     = "Fix the typo in the cart module"
	usualSkills = 50
)

// signalbox is a machine with Signalbox and some skills installed.
type signalbox struct{ *machine }

func (b *bench) newSignalbox(skills int) signalbox {
	s := signalbox{b.newMachine()}
	s.env = append(s.env, "SIGNALBOX_DATA_DIR="+string(s.data()))
	b.cleanup(func() { s.cli("stop") })
	s.addSkill("api-designer", "Design REST APIs: resources, endpoints, schemas and error responses. Use when designing an API.")
	s.addSkill("go-coder", "Implement features and API handlers in Go. Use when writing or changing code.")
	s.addSkill("test-writer", "Verify behaviour with unit and integration tests. Use when testing or verifying code.")
	verbs := strings.Fields("audit migrate profile document deploy translate chart archive monitor import")
	subjects := strings.Fields("invoices rosters maps menus calendars ledgers podcasts surveys tickets contracts photos recipes sensors")
	for i := range skills - 3 {
		verb, subject := verbs[i%len(verbs)], subjects[i%len(subjects)]
		s.addSkill(fmt.Sprint(verb, "-", subject, "-", i), fmt.Sprintf("How to %s %s in region %d. Use when asked to %[1]s %[2]s.", verb, subject, i))
	}
	return s
}

func (s signalbox) addSkill(name, description string) {
	body := strings.Repeat("## Step\n\n"+description+"\n\n", 30)
	s.write(".claude/skills/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: %q\n---\n\n%s", name, description, body))
}

func (s signalbox) cli(args ...string) string { return output(s.command(s.binary, args...)) }

func (s signalbox) window(args ...string) *session {
	return s.connect(s.command(s.binary, append([]string{"mcp"}, args...)...))
}

// step is what the work loop's tools answer, as far as the benchmark reads it.
type step struct {
	RunID      string           `json:"workflow_run_id"`
	RunStatus  models.RunStatus `json:"run_status"`
	Item       *models.WorkItem `json:"work_item"`
	Passed     bool             `json:"passed"`
	ProposalID string           `json:"proposal_id"`
}

// address names the step's work item, with further arguments.
func (s step) address(more obj) obj {
	expect(s.Item != nil, "no work item was handed out: %+v", s)
	args := obj{"workflow_run_id": s.Item.RunID, "phase_id": s.Item.PhaseID}
	maps.Copy(args, more)
	return args
}

func plan(s *session, objective string) step {
	return call[step](s, "plan_work", obj{"objective": objective})
}

func pass(s *session, at step) step {
	args := at.address(nil)
	args["check_ids"] = []string{at.Item.ExitGate}
	next := call[step](s, "evaluate_gate", args)
	expect(next.Passed, "the gate of %s did not pass", at.Item.PhaseID)
	return next
}

// threePhaseRun takes four calls, and returns the run's ID.
func threePhaseRun(s *session) string {
	first := plan(s, threePhases)
	last := pass(s, pass(s, pass(s, first)))
	expect(last.RunStatus == models.RunCompleted, "the run is %s after three gates", last.RunStatus)
	return first.RunID
}

// workItems is a graph of 2 KB objectives, in which each item but the first ten depends on an earlier one.
func workItems(count int) []obj {
	items := make([]obj, count)
	for i := range items {
		objective := fmt.Sprintf("Rename the field in module %d. ", i) + strings.Repeat("The old name is misleading here. ", 61)
		items[i] = obj{"id": fmt.Sprint("item-", i), "objective": objective, "write_scopes": []string{fmt.Sprint("modules/", i)}}
		if i >= 10 {
			items[i]["depends_on"] = []string{fmt.Sprint("item-", i-10)}
		}
	}
	return items
}

func planGoal(s *session, items []obj) step {
	return call[step](s, "plan_work", obj{"objective": "Tidy the modules", "work_items": items})
}

func claim(s *session, goal step) step {
	return call[step](s, "get_next_work", obj{"workflow_run_id": goal.RunID, "claimant": "speed"})
}
