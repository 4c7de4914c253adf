package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/stdioclient"
	"github.com/signalbox-mcp/signalbox/models"
)

// obj is a JSON object on the wire.
type obj = map[string]any

// machine is a scratch home with a git checkout. Its processes inherit nothing but PATH.
type machine struct {
	*bench
	home, workspace string
	env             []string
}

func (b *bench) newMachine() *machine {
	home := must(os.MkdirTemp(b.scratch, "home-"))
	m := &machine{bench: b, home: home, workspace: filepath.Join(home, "shop")}
	m.env = []string{"HOME=" + home, "USERPROFILE=" + home, "PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	m.write("README.md", "A shop.\n")
	output(m.command("git", "init", "-q"))
	return m
}

func (m *machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = m.workspace, m.env
	return cmd
}

// write creates a file, in the workspace if its path is relative, and returns its full path.
func (m *machine) write(path, content string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.workspace, path)
	}
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (m *machine) data() datadir.Dir { return datadir.Dir(filepath.Join(m.home, "data")) }

// pacer stands for an agent that thinks between calls, and adds up the time that it waits for answers.
type pacer struct{ think, waited time.Duration }

func (p *pacer) wait(call func()) {
	time.Sleep(p.think)
	p.waited += timed(call)
}

// waiting makes a trial of the time that work spends in calls.
func (p *pacer) waiting(think time.Duration, work func()) trial {
	return func() time.Duration {
		p.think, p.waited = think, 0
		work()
		return p.waited
	}
}

// session is a connection to an MCP server, after the handshake.
type session struct {
	*stdioclient.Client
	pacer
	largestResult int
}

func (m *machine) connect(cmd *exec.Cmd) *session {
	s := &session{Client: must(stdioclient.Start(cmd, nil))}
	m.cleanup(s.Kill)
	must(s.Initialize("claude-code", "{}"))
	return s
}

// call calls a tool that must succeed, and decodes its text.
func call[Answer any](s *session, tool string, args obj) (answer Answer) {
	request := models.JSON(obj{"name": tool, "arguments": args})
	var raw json.RawMessage
	s.wait(func() { raw = must(s.Request("tools/call", request)) })
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	check(json.Unmarshal(raw, &result))
	expect(!result.IsError && len(result.Content) > 0, "%s answered %s", tool, raw)
	text := result.Content[0].Text
	s.largestResult = max(s.largestResult, len(text))
	expect(json.Unmarshal([]byte(text), &answer) == nil, "%s answered %s", tool, text)
	return answer
}
