package models

import "cmp"

// Host is the agent program that a request comes from. Empty means unknown, as on the command line.
type Host string

// The hosts whose skill folders and settings Signalbox knows.
const (
	Claude Host = "claude"
	Codex  Host = "codex"
	Cursor Host = "cursor"
	Gemini Host = "gemini"
	VSCode Host = "vscode"
)

// Hosts lists every known host.
var Hosts = []Host{Claude, Codex, Cursor, Gemini, VSCode}

// Site is where work happens, as the caller sees it. It travels with a run
// because the daemon's own environment may be that of another window.
type Site struct {
	// Workspace is the absolute, symlink-free root of the checkout.
	Workspace string `json:"workspace"`
	// StartDir is the folder that the agent started in, if that lies below Workspace.
	StartDir string `json:"start_dir,omitempty"`
	// InMainCheckout is set in a linked git worktree: it is where Folder lies in the repository's main checkout.
	InMainCheckout string `json:"in_main_checkout,omitempty"`
	Host           Host   `json:"host,omitempty"`
	Home           string `json:"home,omitempty"`
	// ClaudeDir and CodexDir are set when CLAUDE_CONFIG_DIR and CODEX_HOME move those folders.
	ClaudeDir string `json:"claude_dir,omitempty"`
	CodexDir  string `json:"codex_dir,omitempty"`
}

// Folder is the part of the workspace that the agent works in.
func (s Site) Folder() string { return cmp.Or(s.StartDir, s.Workspace) }
