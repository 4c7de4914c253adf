package host

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/host/edit"
	"github.com/signalbox-mcp/signalbox/models"
)

// Finding is one install, and what is wrong with it.
type Finding struct {
	Host     models.Host `json:"host"`
	Scope    string      `json:"scope"`
	Summary  string      `json:"summary"`
	Problems []string    `json:"problems,omitempty"`
	Fix      string      `json:"fix,omitempty"`
}

// Diagnose inspects every install for the user and in the site's workspace. It only reads files.
func Diagnose(site models.Site, dir datadir.Dir) []Finding {
	var findings []Finding
	for _, site.Host = range models.Hosts {
		for _, project := range []bool{false, true} {
			e := examination{Target: Target{site, project}, dir: dir}
			if e.check() == nil && e.run() {
				findings = append(findings, e.finding())
			}
		}
	}
	return findings
}

type examination struct {
	Target
	dir      datadir.Dir
	summary  string
	problems []string
	// byHand are the steps that installing again does not take.
	byHand    []string
	reinstall bool
}

func (e *examination) finding() Finding {
	f := Finding{Host: e.Site.Host, Scope: "user", Summary: e.summary, Problems: e.problems}
	if e.Project {
		f.Scope = "project"
	}
	steps := e.byHand
	if e.reinstall {
		steps = append(steps, "Run `"+e.Command("install")+"`.")
	}
	f.Fix = strings.Join(steps, " ")
	return f
}

func (e *examination) broken(format string, args ...any) {
	e.problems, e.reinstall = append(e.problems, fmt.Sprintf(format, args...)), true
}

func (e *examination) needsHand(problem, step string) {
	e.problems, e.byHand = append(e.problems, problem), append(e.byHand, step)
}

func (e *examination) unreadable(path string, err error) {
	e.needsHand(fmt.Sprintf("cannot read %s: %v", path, err), "Mend that file.")
}

// run reports whether anything of ours is installed.
func (e *examination) run() bool {
	host, l := e.Site.Host, e.layout()
	skill, _ := readText(l.skill)
	settings, err := readText(l.server)
	entry, parseErr := readServer(host, settings)
	hooks, hooksErr := readText(l.hooks)
	withoutHooks, hooksParseErr := setHooks(host, hooks, nil)
	hasHooks := hooksParseErr == nil && withoutHooks != hooks
	switch {
	case entry.ours() || hasHooks:
	case !isOurSkill(skill):
		return false
	case isFallbackSkill(skill):
		e.summary = "the skill only (skill-only-fallback)"
		return true
	}
	e.summary = "server, skill and hooks"
	if !isOurSkill(skill) {
		e.broken("the skill %s is missing", l.skill)
	} else if current, _ := setSkill(fullSkill)(skill); current != skill {
		e.broken("the skill %s is not the one that this version installs", l.skill)
	}
	if err := errors.Join(err, parseErr); err != nil {
		e.unreadable(l.server, err)
		return true
	}
	if !entry.ours() {
		e.broken("%s does not list the server", l.server)
		return true
	}
	e.examineServer(entry)
	if err := errors.Join(hooksErr, hooksParseErr); err != nil {
		e.unreadable(l.hooks, err)
	} else {
		e.examineHooks(Program{Binary: entry.Command, DataDir: datadir.Dir(flagValue(entry.Args, dataDirFlag))}, hooks, hasHooks)
	}
	return true
}

func readText(path string) (string, error) {
	f, err := readFile(path)
	if err != nil {
		return "", err
	}
	return f.before, nil
}

func (e *examination) examineServer(entry *server) {
	if _, err := exec.LookPath(entry.Command); err != nil {
		e.broken("the registered program %s is missing or cannot be run", entry.Command)
	} else if !filepath.IsAbs(entry.Command) {
		e.broken("the server is registered as %s, which the host finds only if it has your PATH", entry.Command)
	} else if err := refuseTemporary(entry.Command); err != nil {
		e.broken("%v", err)
	}
	if dir := datadir.ExpandHome(flagValue(entry.Args, dataDirFlag)); dir != string(e.dir) && !sameFile(dir, string(e.dir)) {
		e.broken("the host is given the data directory %q and this command uses %q, so they see different runs", dir, e.dir)
	}
	if entry.Enabled != nil && !*entry.Enabled {
		e.needsHand("the server is switched off", "Remove `enabled = false` from "+e.layout().server+".")
	}
}

func (e *examination) examineHooks(program Program, text string, present bool) {
	host, path := e.Site.Host, e.layout().hooks
	wanted := subscriptions(host, program)
	if !present {
		e.broken("%s does not list the hooks", path)
		return
	}
	if current, err := setHooks(host, text, wanted); err != nil || current != text {
		e.broken("the hooks in %s are incomplete, or start another program or data directory than the server", path)
		return
	}
	doc, _ := edit.ParseJSON(text) // setHooks has parsed it
	disabled, _ := edit.Get[bool](doc, "disableAllHooks")
	enabled, _ := edit.Get[*bool](doc, "hooksConfig", "enabled")
	if disabled || enabled != nil && !*enabled {
		e.needsHand(path+" switches all hooks off", "Switch hooks on in that file.")
	}
	if host == models.Codex && !e.codexTrusts(doc, wanted) {
		e.needsHand("Codex skips the hooks until you trust them", "Start Codex and trust them under /hooks.")
	}
}

// codexTrusts looks for the entry that Codex writes in the user's settings when a hook is trusted.
func (e *examination) codexTrusts(doc *edit.JSON, wanted []subscription) bool {
	var config struct {
		Hooks struct {
			State map[string]struct {
				TrustedHash string `toml:"trusted_hash"`
				Enabled     *bool
			}
		}
	}
	text, err := readText(Target{Site: e.Site}.layout().server)
	if err != nil || toml.Unmarshal([]byte(text), &config) != nil {
		return false
	}
	// A key is the file, the event in snake case, and the positions of the group and the handler.
	trusted := map[string]bool{}
	for key, state := range config.Hooks.State {
		if file, place, ok := strings.Cut(key, "hooks.json:"); ok && sameFile(file+"hooks.json", e.layout().hooks) {
			trusted[strings.ReplaceAll(place, "_", "")] = state.TrustedHash != "" && (state.Enabled == nil || *state.Enabled)
		}
	}
	for _, s := range wanted {
		for _, index := range doc.Keys(hooksKey, s.event) {
			if len(ourHandlers(doc, models.Codex, s.event, index)) > 0 && !trusted[strings.ToLower(s.event)+":"+index+":0"] {
				return false
			}
		}
	}
	return true
}
