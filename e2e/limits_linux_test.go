package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/signalbox-mcp/signalbox/models"
)

// memoryCap bounds all writable memory of one process, its threads' stacks included.
const memoryCap = 512 << 20

// cappedAgent is a window whose server and daemon both die if they pass memoryCap.
func (w *world) cappedAgent() *agent {
	w.t.Helper()
	a := w.agent()
	a.pass(a.plan("Rename the cart module"))
	daemon := w.daemonPID()
	for _, pid := range []int{a.Cmd.Process.Pid, daemon} {
		if err := unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil); err != nil {
			w.t.Fatal(err)
		}
	}
	w.t.Cleanup(func() {
		if w.daemonPID() != daemon {
			w.t.Error("the daemon died")
		}
	})
	return a
}

// filled repeats a text up to exactly size bytes.
func filled(text string, size int) string { return strings.Repeat(text, size/len(text)+1)[:size] }

func numbered[T any](count int, entry func(name string) T) (list []T) {
	for i := range count {
		list = append(list, entry(fmt.Sprint("n", i)))
	}
	return list
}

func TestTheLimitsOfARequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	a := w.cappedAgent()
	tooMuch := func(args obj, limit int) {
		t.Helper()
		a.refused("limit-exceeded", "plan_work", args).mentions(fmt.Sprint("limit is ", limit))
	}
	finish := func(args obj) (gates int) {
		t.Helper()
		at := a.call("plan_work", args)
		for ; at.get("work_item") != nil; gates++ {
			at = a.pass(at)
		}
		at.want("run_status", "completed")
		return gates
	}

	// A control character takes six bytes in JSON.
	for _, text := range []string{"rename the field ", "\x01x"} {
		finish(obj{"objective": filled(text, models.MaxObjectiveBytes)})
	}
	for _, size := range []int{models.MaxObjectiveBytes + 1, 100 * models.MaxObjectiveBytes} {
		tooMuch(obj{"objective": filled("word ", size)}, models.MaxObjectiveBytes)
		tooMuch(obj{"objective": "Launch", "work_items": []obj{{"id": "a", "objective": filled("word ", size)}}}, models.MaxObjectiveBytes)
	}

	phases := func(count int) obj {
		return obj{"objective": "Launch", "phases": numbered(count, func(name string) string { return name })}
	}
	if gates := finish(phases(models.MaxPhases)); gates != models.MaxPhases {
		t.Errorf("the run had %d phases", gates)
	}
	tooMuch(phases(models.MaxPhases+1), models.MaxPhases)
	a.refused("limit-exceeded", "plan_work", phases(700_000)).mentions("phases")

	items := func(count, size int) obj {
		objective := filled("rename the field ", size)
		return obj{"objective": "Launch", "work_items": numbered(count, func(name string) obj { return obj{"id": name, "objective": objective} })}
	}
	const envelope = 40
	goal := a.call("plan_work", items(models.MaxWorkItems, models.MaxRequestBytes/models.MaxWorkItems-envelope))
	a.pass(goal).want("progress.completed", 1, "progress.total", models.MaxWorkItems)
	a.call("get_router_status", goal.inRun())
	a.call("plan_work", goal.inRun(items(models.MaxWorkItems, 4000))).want("plan_revision", 2)
	tooMuch(items(models.MaxWorkItems+1, 1), models.MaxWorkItems)
	a.refused("limit-exceeded", "plan_work", items(240_000, 1)).mentions("work_items")
	tooMuch(items(models.MaxWorkItems, models.MaxRequestBytes/models.MaxWorkItems), models.MaxRequestBytes)

	// Twice the cap, on one line.
	chunk := []byte(filled("x", 1<<20))
	a.write([]byte(`{"jsonrpc":"2.0","id":"huge","method":"tools/call","params":{"name":"plan_work","arguments":{"objective":"`))
	for range 2 * memoryCap / len(chunk) {
		a.write(chunk)
	}
	a.write([]byte("\"}}}\n"))
	a.pass(a.claimIn(goal, "next"))
	contains(t, strings.Join(a.Strays(), ""), `"id":"huge"`, "limit-exceeded")
}

func (a *agent) write(data []byte) {
	a.t.Helper()
	if err := a.Write(data); err != nil {
		a.t.Fatal(err)
	}
}

// grow makes a file larger than memoryCap without taking room on the disk.
func (w *world) grow(path string) {
	w.t.Helper()
	if err := os.Truncate(path, 4*memoryCap); err != nil {
		w.t.Fatal(err)
	}
}

func TestTheLimitsOfFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.cappedAgent()
	padded := func(text string, size int) string { return text + filled("\n", size-len(text)) }

	skill := filepath.Join(w.workspace, ".agents", "skills", "api-designer", "SKILL.md")
	const header = "---\nname: api-designer\ndescription: Design REST APIs. Use when designing an API.\n---\n"
	w.write(skill, header+filled("Name each resource with a noun.\n", models.MaxSkillFileBytes-len(header)))
	a.plan(threePhases).want("work_item.primary_skill_id", "skill:api-designer")
	w.grow(skill)
	a.plan(threePhases).want("work_item.primary_skill_id", nil)
	w.json("skills", "list").want("diagnostics.0.path", skill).mentions("the limit is 1 MiB")

	policy := w.dir().Path("config", "workflow-memory.yaml")
	w.write(policy, padded(memoryPolicy("personal", "reviewed"), models.MaxPolicyBytes))
	a.call("get_memory_status", nil).want("effective_mode", "reviewed")
	w.grow(policy)
	a.call("get_memory_status", nil).want("effective_mode", "disabled").mentions("the limit is 64 KiB")

	text, err := os.ReadFile("../internal/profile/testdata/backend.json")
	if err != nil {
		t.Fatal(err)
	}
	profile := w.dir().Path("profiles", "personal", "backend.json")
	w.write(profile, padded(string(text), models.MaxProfileBytes))
	a.plan("Extend the orders APIs").want("matched_profile_rule_id", "endpoints")
	w.grow(profile)
	a.refused("limit-exceeded", "plan_work", obj{"objective": "Extend the orders APIs"}).mentions("backend.json", "256 KiB")
}

func TestTheLimitOnSkills(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.cappedAgent()
	w.addUsualSkills()
	add := func(from, to int) {
		for i := from; i < to; i++ {
			w.addSkill(fmt.Sprint("tool-", i), fmt.Sprintf("Operate the machine%d of plant%d. Use when machine%[1]d stalls.", i, i%100))
		}
	}
	add(3, models.MaxSkills)
	a.pass(a.plan(threePhases)).want("work_item.primary_skill_id", "skill:go-coder")
	add(models.MaxSkills, 2*models.MaxSkills)
	a.refused("limit-exceeded", "plan_work", obj{"objective": threePhases}).mentions("10000 skills")
}
