// Package workspace finds checkouts, tells them apart and decides which are trusted.
package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

// Canonical is the absolute, symlink-free path of an existing folder.
func Canonical(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return dir, nil
}

// Root is the git checkout that holds dir, else dir itself. A repository at or
// above the home directory, as for dotfiles, does not count.
func Root(dir string) string {
	root, _ := gitRoot(dir)
	return root
}

func gitRoot(dir string) (string, bool) {
	home := homeDir()
	for at := dir; !tooWide(at, home); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at, true
		}
	}
	return dir, false
}

// Repository is the main checkout of a linked git worktree, else root itself.
// Worktrees share trust through it.
func Repository(root string) string {
	gitDir := pointer(filepath.Join(root, ".git"), "gitdir:")
	if gitDir == "" {
		return root
	}
	// Any folder can claim to be a worktree; only the repository's own record proves it.
	common := pointer(filepath.Join(gitDir, "commondir"), "")
	if pointer(filepath.Join(gitDir, "gitdir"), "") != filepath.Join(root, ".git") || filepath.Dir(gitDir) != filepath.Join(common, "worktrees") {
		return root
	}
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return common
}

// InMainCheckout is where a folder of a linked git worktree lies in the main checkout, else the folder itself.
func InMainCheckout(folder string) string {
	root := Root(folder)
	if repository := Repository(root); repository != root {
		return filepath.Join(repository, folder[len(root):])
	}
	return folder
}

// pointer follows one of git's one-line files that name a path. It is empty if there is none.
func pointer(file, prefix string) string {
	text, err := textfile.Read(file, 8<<10)
	if err != nil {
		return ""
	}
	path := filepath.FromSlash(strings.TrimSpace(strings.TrimPrefix(text, prefix)))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// Contains reports whether path is root or lies below it.
func Contains(root, path string) bool {
	rel, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(rel)
}

// Site describes work in root for a caller that started in startDir, from this process's environment.
func Site(root, startDir string, host models.Host) models.Site {
	site := models.Site{
		Workspace: root, Host: host, Home: homeDir(),
		ClaudeDir: os.Getenv("CLAUDE_CONFIG_DIR"), CodexDir: os.Getenv("CODEX_HOME"),
	}
	if startDir != root && Contains(root, startDir) {
		site.StartDir = startDir
	}
	if inMain := InMainCheckout(site.Folder()); inMain != site.Folder() {
		site.InMainCheckout = inMain
	}
	return site
}

// resolvedHomes spares each look for a checkout the walk along the home directory's links.
var resolvedHomes sync.Map

func homeDir() string {
	home, _ := os.UserHomeDir()
	if resolved, known := resolvedHomes.Load(home); known {
		return resolved.(string)
	}
	if resolved, err := filepath.EvalSymlinks(home); home != "" && err == nil {
		resolvedHomes.Store(home, resolved)
		return resolved
	}
	return home
}

// tooWide is true of folders that hold far more than a project.
func tooWide(dir, home string) bool {
	return dir == filepath.Dir(dir) || (home != "" && Contains(dir, home))
}
