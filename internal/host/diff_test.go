package host

import (
	"strings"
	"testing"
)

func TestADiffHidesTheVariablesThatTheUserGaveOurServer(t *testing.T) {
	for _, entry := range []string{
		`{"command": "/bin/signalbox", "env": {"PGPASS": "hunter2"}}`,
		"command = '/bin/signalbox'\n[mcp_servers.signalbox.env]\nDATABASE_URL = 'postgres://me:hunter2@db'",
	} {
		removal := file{existed: true, remove: true, before: entry + "\n"}
		if diff := removal.diff(); strings.Contains(diff, "hunter2") || !strings.Contains(diff, "/bin/signalbox") {
			t.Errorf("got %s", diff)
		}
	}
}
