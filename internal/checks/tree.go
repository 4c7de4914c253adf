package checks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/workspace"
)

const (
	treeTimeout = 30 * time.Second
	// harmlessSettings decide how files are hashed or ignored, and name no program.
	harmlessSettings = `^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile)$`
)

// Tree is the git tree ID of the working tree as it is, untracked files included.
// It is empty outside git, or if git cannot tell.
//
// This runs outside the agent's sandbox, and the agent can write a repository's
// configuration, which names programs: filters, hooks, fsmonitor. So git works
// in a scratch repository that has only a copy of the index.
func Tree(ctx context.Context, workspaceRoot string) string {
	root := workspace.Root(workspaceRoot)
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, treeTimeout)
	defer cancel()
	scratch, err := os.MkdirTemp("", "signalbox-tree-")
	if err != nil {
		return ""
	}
	defer os.RemoveAll(scratch)

	g := &git{dir: root, env: slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })}
	objects := g.moveTo(ctx, scratch)
	withObjects := len(g.env)
	g.env = append(g.env, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+objects) // a sparse index refers to trees
	deleted := g.run(ctx, nil, "diff-files", "-z", "--name-only", "--diff-filter=D", "--ignore-submodules=dirty")
	g.run(ctx, deleted, "update-index", "-z", "--force-remove", "--stdin")
	changed := g.run(ctx, nil, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	g.run(ctx, changed, "update-index", "-z", "--add", "--remove", "--replace", "--info-only", "--stdin")
	g.env = g.env[:withObjects] // git would touch the objects that it finds there
	return string(bytes.TrimSpace(g.run(ctx, nil, "write-tree", "--missing-ok")))
}

// git runs git commands until one fails.
type git struct {
	dir     string
	env     []string
	options []string
	err     error
}

func (g *git) run(ctx context.Context, stdin []byte, args ...string) []byte {
	if g.err != nil {
		return nil
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(g.options, args)...)
	cmd.Dir, cmd.Env, cmd.Stdin = g.dir, g.env, bytes.NewReader(stdin)
	var out []byte
	if out, g.err = cmd.Output(); g.err != nil {
		return nil
	}
	return out
}

// moveTo points later commands at a new repository in scratch, and returns the real one's object folder.
func (g *git) moveTo(ctx context.Context, scratch string) string {
	facts := strings.Split(string(g.run(ctx, nil, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format")), "\n")
	if len(facts) != 4 {
		g.err = errors.New("not a repository")
		return ""
	}
	gitDir, commonDir, objectFormat := facts[0], facts[1], facts[2]
	settings := g.run(ctx, nil, "config", "-z", "--get-regexp", harmlessSettings)
	for setting := range strings.FieldsFuncSeq(string(settings), func(r rune) bool { return r == 0 }) {
		g.options = append(g.options, "-c", strings.Replace(setting, "\n", "=", 1))
	}
	g.env = append(g.env, "GIT_DIR="+scratch, "GIT_WORK_TREE="+g.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)

	// `git config` fails when no setting matches, so its error is dropped here.
	g.err = errors.Join(
		os.Mkdir(filepath.Join(scratch, "objects"), 0o700),
		os.Mkdir(filepath.Join(scratch, "refs"), 0o700),
		os.Mkdir(filepath.Join(scratch, "info"), 0o700),
		os.WriteFile(filepath.Join(scratch, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
		os.WriteFile(filepath.Join(scratch, "config"), fmt.Appendf(nil, "[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat=%s\n", objectFormat), 0o600),
		copyIfPresent(commonDir, scratch, "info/exclude"),
	)
	indexes, _ := fs.Glob(os.DirFS(gitDir), "sharedindex.*")
	for _, name := range append(indexes, "index") {
		g.err = errors.Join(g.err, copyIfPresent(gitDir, scratch, name))
	}
	return filepath.Join(commonDir, "objects")
}

func copyIfPresent(from, to, name string) error {
	info, err := os.Stat(filepath.Join(from, name))
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(from, name))
	if err != nil {
		return err
	}
	// Git tells from the index's own time which entries may hide an edit.
	path := filepath.Join(to, name)
	return errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, time.Time{}, info.ModTime()))
}
