package skills

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/signalbox-mcp/signalbox/models"
)

// findHosts follows the site's host, or every host in turn when it is not known.
func (d *discovery) findHosts() {
	finders := map[models.Host]func(){
		models.Claude: d.findClaude, models.Codex: d.findCodex, models.Cursor: d.findCursor,
		models.Gemini: d.findGemini, models.VSCode: d.findVSCode,
	}
	if find, ok := finders[d.site.Host]; ok {
		find()
		return
	}
	for _, host := range models.Hosts {
		finders[host]()
	}
}

func (d *discovery) findClaude() {
	user := cmp.Or(d.site.ClaudeDir, under(d.site.Home, ".claude"))
	managed := d.systemRoot + cmp.Or(map[string]string{
		"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`,
	}[runtime.GOOS], "/etc/claude-code")
	lenient := root{lenient: true}
	d.addEach(lenient, []string{under(managed, ".claude"), user}, ".")
	d.addEach(lenient, d.projectDirs(), ".claude")

	var settings struct {
		SkillOverrides map[string]string `json:"skillOverrides"`
		EnabledPlugins map[string]isOn   `json:"enabledPlugins"`
	}
	files := []string{under(user, "settings.json")}
	for _, dir := range slices.Backward(d.projectDirs()) {
		files = append(files, under(dir, ".claude", "settings.json"), under(dir, ".claude", "settings.local.json"))
	}
	// Each file's entries replace those of the files before it.
	for _, file := range append(files, under(managed, "managed-settings.json")) {
		readSettings(d, file, &settings, fromJSON)
	}
	for name, override := range settings.SkillOverrides {
		switch strings.ToLower(override) {
		case "off":
			d.disabled = append(d.disabled, strings.ToLower(name))
		case "user-invocable-only":
			d.manualOnly = append(d.manualOnly, strings.ToLower(name))
		}
	}
	for _, p := range d.claudePlugins(under(user, "plugins"), settings.EnabledPlugins) {
		on, listed := settings.EnabledPlugins[p.key]
		d.addPlugin(p, lenient, ".claude-plugin", bool(on) || !listed)
	}
}

// isOn is true of any JSON value but false, since a plugin's entry may also list versions.
type isOn bool

func (o *isOn) UnmarshalJSON(data []byte) error {
	*o = string(data) != "false"
	return nil
}

func (d *discovery) findCodex() {
	user := cmp.Or(d.site.CodexDir, under(d.site.Home, ".codex"))
	deep := root{area: area{deep: true}}
	d.addEach(deep, d.projectDirs(), ".agents", ".codex")
	d.addEach(deep, []string{under(d.site.Home, ".agents"), user}, ".")
	d.add(root{area: area{under(user, "skills", ".system"), true}})
	if runtime.GOOS != "windows" {
		d.addEach(deep, []string{d.systemRoot + "/etc"}, "codex")
	}

	var config codexConfig
	readSettings(d, under(user, "config.toml"), &config, func(data []byte, into *codexConfig) error { return toml.Unmarshal(data, into) })
	for _, rule := range config.Skills.Config {
		list, value := &d.disabled, strings.ToLower(strings.TrimSpace(rule.Name))
		if rule.Path != "" {
			path := d.resolve(rule.Path, user)
			if !strings.EqualFold(filepath.Base(path), skillFileName) {
				path = under(path, skillFileName)
			}
			d.watch.add(path)
			list, value = &d.disabledPaths, realPath(path)
		}
		if rule.Enabled != nil && !*rule.Enabled {
			*list = append(*list, value)
		}
	}
	for _, p := range d.cachedPlugins(under(user, "plugins", "cache")) {
		enabled := config.Plugins[p.key].Enabled
		d.addPlugin(p, deep, ".codex-plugin", enabled == nil || *enabled)
	}
}

type codexConfig struct {
	Skills struct {
		Config []struct {
			Path, Name string
			Enabled    *bool
		}
	}
	Plugins map[string]struct{ Enabled *bool }
}

func (d *discovery) findCursor() {
	d.addEach(root{area: area{deep: true}}, []string{d.site.Workspace, d.site.Home}, ".agents", ".cursor", ".claude", ".codex")
}

func (d *discovery) findGemini() {
	bases := []string{d.site.Workspace, d.site.Home}
	d.addEach(root{}, bases, ".agents", ".gemini")
	for _, base := range bases {
		var settings struct{ Skills struct{ Disabled []string } }
		readSettings(d, under(base, ".gemini", "settings.json"), &settings, fromJSON)
		for _, name := range settings.Skills.Disabled {
			d.disabled = append(d.disabled, strings.ToLower(name))
		}
	}
	d.findGeminiExtensions(under(d.site.Home, ".gemini", "extensions"))
}

func (d *discovery) findVSCode() {
	d.addEach(root{}, []string{d.site.Workspace}, ".github", ".claude", ".agents")
	d.addEach(root{}, []string{d.site.Home}, ".copilot", ".claude", ".agents")
	installed := under(d.site.Home, ".copilot", "installed-plugins")
	for _, market := range d.subfolders(installed) {
		for _, name := range d.subfolders(under(installed, market)) {
			d.addPlugin(plugin{key: name + "@" + market, dir: under(installed, market, name)}, root{}, ".", true)
		}
	}
}
