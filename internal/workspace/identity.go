package workspace

import (
	"context"
	"net/url"
	"os/exec"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// Identity recognises a repository on any machine: by its origin however that is
// spelled, else by its first commit. It is empty outside git.
func Identity(ctx context.Context, root string) string {
	git := func(args ...string) string {
		out, _ := exec.CommandContext(ctx, "git", append([]string{"-C", root}, args...)...).Output()
		return strings.TrimSpace(string(out))
	}
	name := remoteName(git("config", "--get", "remote.origin.url"))
	if name == "" {
		name = git("rev-list", "--max-parents=0", "--first-parent", "HEAD")
	}
	if name == "" {
		return ""
	}
	return models.ShortHash(20, name)
}

// remoteName is host/path for a remote on a server. A remote that is a local folder has none.
func remoteName(remote string) string {
	if host, path, scpStyle := strings.Cut(remote, ":"); scpStyle && len(host) > 1 && !strings.HasPrefix(path, "//") {
		remote = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	parsed, err := url.Parse(remote)
	if err != nil || parsed.Hostname() == "" {
		return ""
	}
	return strings.ToLower(parsed.Hostname() + strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), ".git"))
}
