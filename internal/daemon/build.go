package daemon

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// Build identifies a Signalbox binary.
type Build struct {
	Version string `json:"version"`
	Path    string `json:"path"`
	// Modified is the file's time in Unix nanoseconds, which orders builds of one version.
	Modified int64 `json:"modified"`
}

var errNotSignalbox = errors.New("only the signalbox program starts it")

func ownBuild() (Build, error) {
	executable, err := os.Executable()
	if err != nil {
		return Build{}, err
	}
	info, err := os.Stat(executable)
	if err != nil {
		return Build{}, fmt.Errorf("this program has been moved or removed, so restart this window's Signalbox server: %w", err)
	}
	if executable, err = filepath.EvalSymlinks(executable); err != nil {
		return Build{}, err
	}
	return Build{Version: buildinfo.Version, Path: executable, Modified: info.ModTime().UnixNano()}, nil
}

func (b Build) supersedes(other Build) bool {
	// A process whose binary was replaced reports its own version for the new file.
	if b.Path == other.Path && b.Modified == other.Modified {
		return false
	}
	mine, _ := semver.ParseTolerant(b.Version)
	theirs, _ := semver.ParseTolerant(other.Version)
	return cmp.Or(mine.Compare(theirs), cmp.Compare(b.Modified, other.Modified)) > 0
}

// recordedBuild is the newest build that has used the directory, if it is still installed.
func recordedBuild(dir datadir.Dir) (Build, bool) {
	var build Build
	data, err := os.ReadFile(path(dir, newestFile))
	if err != nil || json.Unmarshal(data, &build) != nil {
		return Build{}, false
	}
	info, err := os.Stat(build.Path)
	return build, err == nil && info.ModTime().UnixNano() == build.Modified
}

// newestBuild is the binary that should be the daemon. It records this process's own, if that is the one.
func newestBuild(dir datadir.Dir) (Build, error) {
	own, err := ownBuild()
	// A test or a tool that links this package would otherwise start copies of itself without end.
	if info, ok := debug.ReadBuildInfo(); !ok || !strings.HasSuffix(info.Path, "/cmd/signalbox") {
		own, err = Build{}, errNotSignalbox
	}
	// Another user may have taken over the path of a binary that sat in a temporary folder.
	if recorded, ok := recordedBuild(dir); ok && !own.supersedes(recorded) && (recorded.Path == own.Path || ownedByUser(recorded.Path)) {
		return recorded, nil
	}
	if err != nil {
		return Build{}, err
	}
	return own, datadir.WritePrivate(path(dir, newestFile), models.JSON(own))
}
