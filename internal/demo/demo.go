// Package demo plays an agent against the real server, in a sandbox, and tells what happens.
package demo

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

//go:embed skills
var skills embed.FS

const objective = "Design the orders API, implement it, then verify it"

// answer is what the demo reads of any result.
type answer struct {
	Envelope  models.Envelope  `json:"routing_envelope"`
	Phases    []string         `json:"phases"`
	Objective string           `json:"objective"`
	Passed    bool             `json:"passed"`
	RunStatus models.RunStatus `json:"run_status"`
	Item      *models.WorkItem `json:"work_item"`
}

type demo struct {
	binary, home, project string
	dir                   datadir.Dir
	out                   io.Writer
	client                *client.Client
	server                *exec.Cmd
	calls                 int
}

// Run runs the demo with the given Signalbox binary.
func Run(ctx context.Context, binary string, out io.Writer) (err error) {
	temp, err := os.MkdirTemp("", "signalbox-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temp)) }()
	root, err := workspace.Canonical(temp)
	if err != nil {
		return err
	}
	d := &demo{binary: binary, out: out, home: filepath.Join(root, "home"), project: filepath.Join(root, "shop"), dir: datadir.Dir(filepath.Join(root, "data"))}
	defer func() {
		d.disconnect()
		_, stopErr := daemon.Stop(context.WithoutCancel(ctx), d.dir)
		err = errors.Join(err, stopErr)
	}()
	// The empty .git marks the project's root, wherever the temporary folder is.
	if err := errors.Join(os.Mkdir(d.home, 0o700), os.CopyFS(filepath.Join(d.project, ".agents"), skills), os.Mkdir(filepath.Join(d.project, ".git"), 0o700)); err != nil {
		return err
	}
	return d.play(ctx)
}

func (d *demo) play(ctx context.Context) error {
	d.say("A temporary workspace has four skills: api-designer, go-coder, test-writer and release-notes.\n")
	if err := d.connect(ctx); err != nil {
		return err
	}
	step, err := d.call(ctx, "plan_work", struct {
		Objective string `json:"objective"`
	}{objective}, fmt.Sprintf("%q", objective))
	if err != nil {
		return err
	}
	d.say("    %s: %s", step.Envelope, strings.Join(step.Phases, " → "))
	d.describe(step.Item)
	if _, err = d.pass(ctx, step.Item, "Orders are paged by cursor"); err != nil {
		return err
	}

	if err := d.crash(); err != nil {
		return err
	}
	d.say("\n%s The daemon and the server are killed. A new agent knows only the workspace.\n", terminal.Bad("Crash."))
	if err := d.connect(ctx); err != nil {
		return err
	}
	if step, err = d.call(ctx, "get_next_work", struct{}{}, "{}"); err != nil {
		return err
	}
	d.say("    resumes %q", step.Objective)
	d.describe(step.Item)
	for step.Item != nil {
		if step, err = d.pass(ctx, step.Item, ""); err != nil {
			return err
		}
	}
	if step.RunStatus != models.RunCompleted {
		return fmt.Errorf("the run is %s, not completed", step.RunStatus)
	}
	d.say("\nThe run is %s after %d calls, one of them to recover. Nothing was left on this machine.", terminal.Good(string(step.RunStatus)), d.calls)
	return nil
}

func (d *demo) say(format string, args ...any) { terminal.Printf(d.out, format+"\n", args...) }

func (d *demo) describe(item *models.WorkItem) {
	if item == nil {
		return
	}
	d.say("    %s %q with %s", terminal.Bold(item.PhaseID), item.Objective, cmp.Or(item.PrimarySkillID, "no skill"))
	for _, note := range item.Notes {
		d.say("    %s", terminal.Dim("note from "+note.From+": "+note.Text))
	}
}

func (d *demo) pass(ctx context.Context, item *models.WorkItem, notes string) (answer, error) {
	if item == nil {
		return answer{}, errors.New("no work item was handed out")
	}
	step, err := d.call(ctx, "evaluate_gate", models.GateArgs{RunID: item.RunID, PhaseID: item.PhaseID, CheckIDs: []string{item.ExitGate}, Notes: notes}, item.ExitGate)
	if err == nil && !step.Passed {
		err = fmt.Errorf("gate %s did not pass", item.ExitGate)
	}
	if err != nil {
		return step, err
	}
	d.say("    %s", terminal.Good("passed"))
	if step.Item != nil {
		d.describe(&models.WorkItem{PhaseID: step.Item.PhaseID, Objective: step.Item.Objective, PrimarySkillID: step.Item.PrimarySkillID})
	}
	return step, nil
}

func (d *demo) call(ctx context.Context, tool string, arguments any, shown string) (answer, error) {
	began := time.Now()
	result, err := d.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil {
		return answer{}, err
	}
	text := mcp.GetTextFromContent(result.Content[0])
	if result.IsError {
		return answer{}, fmt.Errorf("%s was refused: %s", tool, text)
	}
	d.calls++
	d.say("%d  %s %s %s", d.calls, terminal.Bold(tool), shown, terminal.Dim(fmt.Sprintf("(%d ms)", time.Since(began).Milliseconds())))
	var step answer
	return step, json.Unmarshal([]byte(text), &step)
}

func (d *demo) connect(ctx context.Context) (err error) {
	command := func(ctx context.Context, binary string, _, args []string) (*exec.Cmd, error) {
		d.server = exec.CommandContext(ctx, binary, args...)
		// The user's own skills, settings and cluster stay out of it.
		inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
			return strings.HasPrefix(entry, "SIGNALBOX_") || strings.HasPrefix(entry, "CLAUDE_") || strings.HasPrefix(entry, "CODEX_")
		})
		d.server.Dir, d.server.Env = d.project, append(inherited, "HOME="+d.home, "USERPROFILE="+d.home)
		return d.server, nil
	}
	if d.client, err = client.NewStdioMCPClientWithOptions(d.binary, nil, []string{"mcp", "--data-dir", string(d.dir)}, transport.WithCommandFunc(command)); err != nil {
		return err
	}
	_, err = d.client.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "signalbox-demo", Version: "1"}}})
	return err
}

func (d *demo) disconnect() {
	if d.client != nil {
		_ = d.client.Close() // it reports the server's exit status, and the demo kills one on purpose
		d.client = nil
	}
}

func (d *demo) crash() error {
	state, running := daemon.Current(d.dir)
	if !running {
		return errors.New("no daemon is running")
	}
	process, err := os.FindProcess(state.PID)
	if err != nil {
		return err
	}
	defer d.disconnect()
	return errors.Join(d.server.Process.Kill(), process.Kill())
}
