package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// typed runs a signalbox command at a terminal where a person types answer.
func (w *world) typed(answer string, args ...string) (string, error) {
	w.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		w.t.Fatal(err)
	}
	defer keyboard.Close()
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	if err := cmp.Or(err, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)); err != nil {
		w.t.Fatal(err)
	}
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		w.t.Fatal(err)
	}
	defer terminal.Close()
	fmt.Fprintln(keyboard, answer)
	cmd := w.command(binary, args...)
	cmd.Stdin = terminal
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestTrustAsksAPersonAndKeepsTheirPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("Cargo.toml", "")
	a := w.agent()
	if _, err := w.try("trust"); err == nil {
		t.Fatal("trusted without a terminal")
	}
	if out, err := w.typed("", "trust"); err == nil {
		t.Fatalf("trusted on Enter alone:\n%s", out)
	}
	a.pass(a.plan(oneFix)).want("evidence_class", "user-or-agent-reported-local", "notice", nil)

	// The daemon is running by now, and its PATH does not have this cargo.
	cargo := filepath.Join(w.home, "bin", "cargo")
	w.write(cargo, "#!/bin/sh\necho \"my cargo $1\"")
	shell := w.in(w.workspace)
	shell.env = []string{"PATH=" + filepath.Dir(cargo)}
	out, err := shell.typed("y", "trust")
	if err := cmp.Or(err, os.Chmod(cargo, 0o700)); err != nil {
		t.Fatal(err, out)
	}
	contains(t, out, "$ cargo test", "outside the agent's sandbox", "[y/N]")
	a.pass(a.plan(oneFix)).want("evidence_class", "router-executed-check", "notice", nil).mentions("my cargo test")

	w.write(".signalbox/checks.yaml", "checks: [{id: tests, run: true}]")
	out, _ = w.typed("n", "trust")
	contains(t, out, "-  $ cargo test", "+  $ true")
	contains(t, w.cli("trust", "--revoke"), "Revoked")
	a.pass(a.plan(oneFix)).want("evidence_class", "user-or-agent-reported-local")
}

func TestOnlyAPersonAttestsAReport(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("suite.jsonl", `{"prompt": "Fix the typo", "expect": {"envelope": "single"}}`)
	w.cli("eval", "run", "suite.jsonl")
	w.cli("eval", "run", "suite.jsonl")
	ref := w.json("eval", "compare").want("eligible", true).str("comparison_ref")
	if _, err := w.try("eval", "attest", ref); err == nil {
		t.Fatal("attested without a terminal")
	}
	_, _ = w.typed("n", "eval", "attest", ref)
	w.json("eval", "export", ref).want("status", "review-required")
	if out, err := w.typed("y", "eval", "attest", ref); err != nil {
		t.Fatal(err, out)
	}
	attestation := w.json("eval", "export", ref).want("status", "attested").str("attestation_ref")

	w.configure(builtinAdapter)
	w.agent().call("export_router_artifact", obj{"authorization_ref": "local", "comparison_ref": ref, "export_kind": "summary", "attestation_ref": attestation}).
		want("status", "attested")
	// The clean-up cannot stop a daemon that has yet to take its lock.
	w.eventually("the daemon that the window starts", func() bool { return w.daemonPID() != 0 })
}
