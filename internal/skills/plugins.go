package skills

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// plugin is the version of a plugin that its host loads.
type plugin struct {
	// key has the form name@marketplace.
	key, dir string
}

// addPlugin adds a plugin's skills folder and those that its manifest names.
func (d *discovery) addPlugin(p plugin, like root, manifestDir string, enabled bool) {
	if !enabled {
		d.diagnostics.add(Note, p.dir, "skipped: the plugin %s is disabled", p.key)
		return
	}
	type manifest struct {
		Name   string
		Skills oneOrMany[string]
	}
	like.plugin, _, _ = strings.Cut(p.key, "@")
	var own manifest
	dirs := []string{"skills"}
	if readSettings(d, under(p.dir, manifestDir, "plugin.json"), &own, fromJSON) {
		like.plugin, dirs = cmp.Or(own.Name, like.plugin), append(dirs, own.Skills...)
	} else {
		// Plugins that share one repository have no manifests, and its marketplace file deals out the skills.
		var market struct{ Plugins []manifest }
		readSettings(d, under(p.dir, manifestDir, "marketplace.json"), &market, fromJSON)
		if i := slices.IndexFunc(market.Plugins, func(m manifest) bool { return m.Name == like.plugin && len(m.Skills) > 0 }); i >= 0 {
			dirs = market.Plugins[i].Skills
		}
	}
	for _, dir := range dirs {
		if filepath.IsLocal(dir) {
			like.dir = under(p.dir, dir)
			d.add(like)
		}
	}
}

// claudePlugins follows Claude Code's record of what is installed, since its cache also holds superseded versions.
func (d *discovery) claudePlugins(dir string, enabled map[string]isOn) []plugin {
	var record struct {
		Plugins map[string]oneOrMany[struct{ InstallPath, ProjectPath string }]
	}
	if !readSettings(d, under(dir, "installed_plugins.json"), &record, fromJSON) {
		return d.cachedPlugins(under(dir, "cache"))
	}
	var plugins []plugin
	for _, key := range slices.Sorted(maps.Keys(record.Plugins)) {
		var forProject, forUser, forOthers string
		for _, install := range record.Plugins[key] {
			switch {
			case install.ProjectPath == "":
				forUser = install.InstallPath
			case slices.Contains(d.projectDirs(), realPath(install.ProjectPath)):
				forProject = install.InstallPath
			case bool(enabled[key]):
				forOthers = install.InstallPath
			}
		}
		if path := cmp.Or(forProject, forUser, forOthers); path != "" {
			plugins = append(plugins, plugin{key, d.resolve(path, dir)})
		}
	}
	return plugins
}

// cachedPlugins finds the newest version of each plugin in a tree of marketplace, plugin and version folders.
func (d *discovery) cachedPlugins(dir string) []plugin {
	var plugins []plugin
	for _, market := range d.subfolders(dir) {
		for _, name := range d.subfolders(under(dir, market)) {
			base := under(dir, market, name)
			versions := slices.DeleteFunc(d.subfolders(base), func(version string) bool { return d.watch.add(under(base, version, ".orphaned_at")) })
			if len(versions) > 0 {
				plugins = append(plugins, plugin{name + "@" + market, under(base, slices.MaxFunc(versions, compareVersions))})
			}
		}
	}
	return plugins
}

// compareVersions puts 1.10 after 1.9, and "local", a working copy, after all.
func compareVersions(a, b string) int {
	numbers := func(version string) []int {
		if version == "local" {
			return []int{1}
		}
		parts := []int{0}
		release, _, isPreview := strings.Cut(strings.TrimPrefix(version, "v"), "-")
		for part := range strings.SplitSeq(release, ".") {
			n, _ := strconv.Atoi(part)
			parts = append(parts, n)
		}
		if isPreview {
			return parts
		}
		return append(parts, 0)
	}
	return cmp.Or(slices.Compare(numbers(a), numbers(b)), cmp.Compare(a, b))
}

func (d *discovery) findGeminiExtensions(dir string) {
	var enablement map[string]struct{ Overrides []string }
	readSettings(d, under(dir, "extension-enablement.json"), &enablement, fromJSON)
	here := "/" + strings.Trim(filepath.ToSlash(d.site.Workspace), "/") + "/"
	for _, name := range d.subfolders(dir) {
		enabled := true
		// The last rule that matches decides. "!" turns the extension off, and "*" takes in subfolders.
		for _, rule := range enablement[name].Overrides {
			rule, off := strings.CutPrefix(rule, "!")
			if rule, below := strings.CutSuffix(rule, "*"); rule == here || below && strings.HasPrefix(here, rule) {
				enabled = !off
			}
		}
		if enabled {
			d.addEach(root{}, []string{dir}, name)
		} else {
			d.diagnostics.add(Note, under(dir, name), "skipped: the extension %s is disabled", name)
		}
	}
}
