package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// install fetches an npm package into the peers' folder once, and returns where it is.
func (b *bench) install(name, version string) string {
	prefix := filepath.Join(b.peers, filepath.Base(name)+"-"+version)
	// npm writes the lock file last.
	if _, err := os.Stat(filepath.Join(prefix, "package-lock.json")); err != nil {
		fmt.Printf("  installing %s@%s in %s\n", name, version, prefix)
		output(exec.Command("npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", name+"@"+version))
	}
	return filepath.Join(prefix, "node_modules", name)
}

// babysitter is the durable peer.
type babysitter struct {
	*machine
	server, process string
}

func (b *bench) newBabysitter() babysitter {
	sdk, m := b.install("@a5c-ai/babysitter-sdk", "0.0.187"), b.newMachine()
	return babysitter{m, filepath.Join(sdk, "dist", "cli", "mcpServeEntry.js"), m.write("process.cjs", fmt.Sprintf(`
const { defineTask } = require(%q);
const step = defineTask("step", ({ name }) => ({ kind: "agent", title: name }));
exports.process = async (inputs, ctx) => {
  for (const name of ["design", "implement", "verify"]) await ctx.task(step, { name });
  return "done";
};`, sdk))}
}

func (p babysitter) window() *session { return p.connect(p.command("node", p.server)) }

// run takes eight calls.
func (p babysitter) run(s *session) {
	type answer struct {
		RunID, Status string
		NextActions   []struct{ EffectID string }
	}
	runID := call[answer](s, "run_create", obj{"processId": "orders", "entrypoint": p.process + "#process", "prompt": threePhases}).RunID
	for range 3 {
		next := call[answer](s, "run_iterate", obj{"runId": runID})
		expect(len(next.NextActions) == 1, "Babysitter answered %+v", next)
		call[answer](s, "task_post", obj{"runId": runID, "effectId": next.NextActions[0].EffectID, "status": "ok", "value": "true"})
	}
	last := call[answer](s, "run_iterate", obj{"runId": runID})
	expect(last.Status == "completed", "Babysitter's run is %s", last.Status)
}

// taskMaster is the quickest peer.
type taskMaster struct {
	*machine
	server string
}

func (b *bench) newTaskMaster() taskMaster {
	p := taskMaster{b.newMachine(), filepath.Join(b.install("task-master-ai", "0.43.1"), "dist", "mcp-server.js")}
	p.env = append(p.env, "TASKMASTER_SKIP_AUTO_UPDATE=1", "TASK_MASTER_TOOLS=all")
	p.initialise(p.workspace)
	return p
}

func (p taskMaster) initialise(project string) {
	p.write(filepath.Join(project, ".taskmaster", "config.json"), `{"global": {"anonymousTelemetry": false}}`)
	p.write(filepath.Join(project, ".taskmaster", "tasks", "tasks.json"), `{"master": {"tasks": [], "metadata": {}}}`)
}

func (p taskMaster) window() *session { return p.connect(p.command("node", p.server)) }

// run takes nine calls. Each run gets an empty project, which is Task Master's best case.
func (p taskMaster) run(s *session) {
	type answer struct {
		Data struct {
			NextTask struct {
				ID    json.RawMessage
				Title string
			}
		}
	}
	project := filepath.Join(p.home, rand.Text())
	p.initialise(project)
	titles := []string{"Design", "Implement", "Verify"}
	for i, title := range titles {
		args := obj{"projectRoot": project, "title": title, "description": threePhases}
		if i > 0 {
			args["dependencies"] = fmt.Sprint(i)
		}
		call[answer](s, "add_task", args)
	}
	for _, title := range titles {
		next := call[answer](s, "next_task", obj{"projectRoot": project}).Data.NextTask
		expect(next.Title == title, "Task Master handed out %q in place of %q", next.Title, title)
		call[answer](s, "set_task_status", obj{"projectRoot": project, "id": strings.Trim(string(next.ID), `"`), "status": "done"})
	}
}
