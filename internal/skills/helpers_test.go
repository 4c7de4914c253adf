package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// files maps paths with forward slashes to their content.
type files map[string]string

func tempDir(t testing.TB) string { return realPath(t.TempDir()) }

func write(t testing.TB, dir string, content files) string {
	t.Helper()
	for name, text := range content {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func skillText(name, description string, more ...string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n%s---\n", name, description, strings.Join(append(more, ""), "\n"))
}

// skillsAt makes a skill in each folder, named after it and described by its path.
func skillsAt(folders ...string) files {
	content := files{}
	for _, folder := range folders {
		content[folder+"/SKILL.md"] = skillText(filepath.Base(folder), folder)
	}
	return content
}

// described makes a skill for each name.
func described(descriptions map[string]string) files {
	content := files{}
	for name, description := range descriptions {
		content[name+"/SKILL.md"] = skillText(name, description)
	}
	return content
}

func open(t testing.TB, dir string) *Catalog {
	t.Helper()
	c, err := NewLibrary("", nil).Folder(dir)
	must(t, err)
	return c
}

func names(c *Catalog) []string {
	var found []string
	for _, skill := range c.Skills() {
		found = append(found, skill.Name)
	}
	return slices.Sorted(slices.Values(found))
}

func wantDiagnostic(t testing.TB, found []Diagnostic, severity Severity, parts ...string) {
	t.Helper()
	if !slices.ContainsFunc(found, func(d Diagnostic) bool {
		return d.Severity == severity && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(d.Path+" "+d.Message, part) })
	}) {
		t.Errorf("no %s mentions %q among %v", severity, parts, found)
	}
}
