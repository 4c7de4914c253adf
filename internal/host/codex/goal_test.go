//go:build unix

package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-mcp/signalbox/models"
)

func TestReadGoal(t *testing.T) {
	const handshake = `read line; echo '{"method":"configWarning"}'; echo '{"id":1,"result":{}}'; read line; read line
case $line in *'"thread/goal/get"'*'"t1"'*) ;; *) exit 9;; esac
`
	for script, want := range map[string]struct {
		goal  *Goal
		cause string
	}{
		handshake + `echo '{"id":2,"result":{"goal":{"objective":"Ship","status":"paused"}}}'; sleep 60`: {goal: &Goal{"Ship", "paused"}},
		handshake + `echo '{"id":2,"method":"ask"}'; echo '{"id":2,"result":{"goal":null}}'`:             {},
		handshake + `echo '{"id":2,"error":{"message":"thread not found"}}'`:                             {cause: "thread not found"},
		"exit 3":     {cause: "exit status 3"},
		"exit 0":     {cause: "without an answer"},
		"echo usage": {cause: "invalid character"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "codex"), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", dir+":/usr/bin:/bin")
		goal, err := ReadGoal(t.Context(), models.Site{Home: dir}, "t1")
		if !cmp.Equal(goal, want.goal) || (err != nil) != (want.cause != "") || err != nil && !strings.Contains(err.Error(), want.cause) {
			t.Errorf("%s: got %+v, %v", script, goal, err)
		}
	}
}
