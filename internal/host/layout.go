// Package host installs Signalbox in agent hosts and finds installs that are broken.
// Its subpackages read what a host's hooks report, and keep it.
package host

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/signalbox-mcp/signalbox/models"
)

// name is what hosts call our server and our skill.
const name = "signalbox"

// Target is one host's settings, for the user or for the site's workspace.
type Target struct {
	Site    models.Site
	Project bool
}

// Command is the command line that installs or uninstalls the target.
func (t Target) Command(verb string) string {
	command := "signalbox " + verb + " " + string(t.Site.Host)
	if t.Project {
		command += " --project"
	}
	return command
}

// layout is where a target keeps what we install.
type layout struct {
	// root is a folder that uninstall never removes.
	root                 string
	server, hooks, skill string
}

func (t Target) layout() layout {
	root, moved := t.Site.Workspace, ""
	if !t.Project {
		root = t.Site.Home
		switch t.Site.Host {
		case models.Claude:
			moved = t.Site.ClaudeDir
		case models.Codex:
			moved = t.Site.CodexDir
		case models.Gemini:
			root = cmp.Or(os.Getenv("GEMINI_CLI_HOME"), root)
		}
	}
	// Each host gets the skill in its own folder: Gemini warns at every start about a copy in the shared .agents.
	dir := cmp.Or(moved, filepath.Join(root, "."+string(t.Site.Host)))
	l := layout{root: cmp.Or(moved, root), server: filepath.Join(dir, "mcp.json"), hooks: filepath.Join(dir, "hooks.json")}
	switch t.Site.Host {
	case models.Claude:
		l.server, l.hooks = filepath.Join(l.root, ".claude.json"), filepath.Join(dir, "settings.json")
		if t.Project {
			l.server = filepath.Join(root, ".mcp.json")
		}
	case models.Codex:
		l.server = filepath.Join(dir, "config.toml")
	case models.Gemini:
		l.server, l.hooks = filepath.Join(dir, "settings.json"), filepath.Join(dir, "settings.json")
	case models.VSCode:
		dir = filepath.Join(root, ".github")
		if !t.Project {
			config, _ := os.UserConfigDir() // fails only without a home directory, which check refuses
			dir, l.server = filepath.Join(root, ".copilot"), filepath.Join(config, "Code", "User", "mcp.json")
		}
		l.hooks = filepath.Join(dir, "hooks", name+".json")
	}
	l.skill = filepath.Join(dir, "skills", name, "SKILL.md")
	return l
}

func (t Target) check() error {
	if t.Site.Home == "" {
		return models.Refuse(models.InvalidArguments, "the home directory is unknown").Try("Set HOME.")
	}
	if t.Project && t.Site.Workspace == t.Site.Home {
		return models.Refuse(models.InvalidArguments, "the home directory is not a project").
			Try("Run this in the project's folder, or leave out --project.")
	}
	return nil
}
