package host

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const dataDirFlag = "--data-dir"

// Program is the Signalbox that a host is told to start.
type Program struct {
	Binary  string
	DataDir datadir.Dir
	// TemporalAddress is set when install was given the flag.
	TemporalAddress string
}

// Executable is the absolute path under which this program will still be found tomorrow.
func Executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	// A package manager's link on PATH outlives the versioned file behind it.
	if onPath, err := exec.LookPath(name); err == nil && filepath.IsAbs(onPath) && sameFile(onPath, path) {
		path = onPath
	}
	return path, refuseTemporary(path)
}

// refuseTemporary knows the go command's work folder and its cache of executables.
func refuseTemporary(path string) error {
	if regexp.MustCompile(`/(go-build\d+/b\d+/.*|[0-9a-f]{64}-d/[^/]+)$`).MatchString(filepath.ToSlash(path)) {
		return models.Refuse(models.InvalidArguments, "%s is a temporary binary from `go run`, which Go will delete", path).
			Try("Run `go install ./cmd/signalbox`, then install with that binary.")
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// serverArgs keeps the arguments that the user added, such as --tools core.
func (p Program) serverArgs(old []string) []string {
	if len(old) == 0 {
		old = []string{"mcp"}
	}
	args := withFlag(old, dataDirFlag, string(p.DataDir))
	if p.TemporalAddress != "" {
		args = withFlag(args, "--temporal-address", p.TemporalAddress)
	}
	return args
}

func withFlag(args []string, flag, value string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == flag && i+1 < len(args) {
			args[i+1] = value
			return args
		}
		if strings.HasPrefix(arg, flag+"=") {
			args[i] = flag + "=" + value
			return args
		}
	}
	return append(args, flag, value)
}

func flagValue(args []string, flag string) string {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			return value
		}
		if arg == flag && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

// hookCommand is the line that a host gives its shell.
func (p Program) hookCommand(host models.Host) string {
	words := []string{filepath.ToSlash(p.Binary), "hook", string(host), dataDirFlag, filepath.ToSlash(string(p.DataDir))}
	// On Windows, Claude Code runs hooks in Git Bash and the others in PowerShell.
	if runtime.GOOS != "windows" || host == models.Claude {
		return shellquote.Join(words...)
	}
	for _, i := range []int{0, 4} {
		words[i] = "'" + strings.ReplaceAll(words[i], "'", "''") + "'"
	}
	return "& " + strings.Join(words, " ")
}

// isHookCommand recognises our hook under any path, so that a moved binary replaces it.
func isHookCommand(command string, host models.Host) bool {
	words, _ := shellquote.Split(strings.TrimPrefix(command, "& "))
	return len(words) >= 3 && words[1] == "hook" && words[2] == string(host) &&
		(strings.Contains(strings.ToLower(filepath.Base(words[0])), name) || len(words) == 5 && words[3] == dataDirFlag)
}
