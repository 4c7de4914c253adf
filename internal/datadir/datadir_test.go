package datadir

import (
	"path/filepath"
	"testing"
)

func TestATildeIsTheHomeDirectoryAndNoFolderInTheWorkspace(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("SIGNALBOX_DATA_DIR", "~/variable")
	for flag, want := range map[string]string{"~/flag": "flag", "": "variable"} {
		if got, err := Resolve(flag); string(got) != filepath.Join(home, want) || err != nil {
			t.Errorf("%q: got %s, %v", flag, got, err)
		}
	}
}
