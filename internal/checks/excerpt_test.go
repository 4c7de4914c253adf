package checks

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/signalbox-mcp/signalbox/internal/terminal"
)

func TestExcerptFindsTheFailureInALongLog(t *testing.T) {
	for runner, c := range map[string]struct{ noise, failure, want string }{
		"go":       {"ok  \texample.com/errors%d\t0.1s", "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 4, want 5", "got 4, want 5"},
		"go -v":    {"--- PASS: TestError%d (0.00s)", "    sum_test.go:9: got 4, want 5\n--- FAIL: TestSum (0.00s)", "got 4, want 5"},
		"go build": {"go: downloading example.com/errors v1.%d.0", "./sum.go:3:9: undefined: total", "undefined: total"},
		"pytest":   {"tests/test_errors.py::test_fail_%d PASSED", ">       assert add(2, 2) == 5\nE       assert 4 == 5", "assert 4 == 5"},
		"jest":     {"  ✓ handles error %d", "\x1b[31m  ● sum › adds\x1b[0m\n\n    expect(received).toBe(expected)\n\n    Expected: 5\n    Received: 4", "Received: 4"},
		"cargo":    {"test error::case_%d ... ok", "thread 'sum' panicked at src/lib.rs:9:5:\nassertion failed\n  left: 4\n right: 5", "right: 5"},
		"tsc":      {"building module %d", "src/a.ts(3,1): error TS2304: Cannot find name 'x'.", "TS2304"},
		"script":   {"step %d", "Upload failed, the disk is full", "disk is full"},
	} {
		var noise strings.Builder
		for i := range 500 {
			fmt.Fprintf(&noise, c.noise+"\n", i)
		}
		got := excerpt(noise.String()+c.failure+"\n"+noise.String()+"the summary\n", false)
		if !strings.Contains(got, c.want) || !strings.HasSuffix(got, "the summary") || strings.Contains(got, "[31m") {
			t.Errorf("%s:\n%s", runner, got)
		}
	}
}

func TestShortOutputIsShownAsATerminalLeftIt(t *testing.T) {
	if got := excerpt("10%\r50%\r100%\r\n\n\x1b]0;title\a\x1b[1mdone\x1b[0m\n", false); got != "100%\ndone" {
		t.Errorf("got %q", got)
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add("FAIL\x1b[2J\xff\u202e\nok\n", 300)
	f.Fuzz(func(t *testing.T, output string, times int) {
		got := excerpt(strings.Repeat(output, times&511), false)
		if len(got) > failedExcerptBytes+20 || !utf8.ValidString(got) || got != terminal.Safe(got) {
			t.Errorf("got %d bytes: %q", len(got), got)
		}
	})
}
