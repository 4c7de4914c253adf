package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOneRemoteHowEverSpelled(t *testing.T) {
	for _, remote := range []string{
		"https://example.com/Team/Shop.git", "https://me:secret@example.com:8443/team/shop/", "git@example.com:team/shop.git", "ssh://git@example.com:22/team/shop",
	} {
		if got := remoteName(remote); got != "example.com/team/shop" {
			t.Errorf("%s is %q", remote, got)
		}
	}
	for _, local := range []string{"", "/srv/shop.git", `C:\shop`, "../shop", "file:///srv/shop"} {
		if got := remoteName(local); got != "" {
			t.Errorf("%s is %q", local, got)
		}
	}
}

func TestAFolderCannotClaimToBeAWorktree(t *testing.T) {
	root, err := Canonical(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", root)
	t.Setenv("USERPROFILE", root)
	at := func(path string) string { return filepath.Join(root, filepath.FromSlash(path)) }
	for path, content := range map[string]string{
		".git/HEAD":                       "",
		"shop/.git/worktrees/w/commondir": "../..\n",
		"shop/.git/worktrees/w/gitdir":    at("real/.git") + "\n",
		"real/.git":                       "gitdir: " + at("shop/.git/worktrees/w") + "\n",
		"copy/.git":                       "gitdir: " + at("shop/.git/worktrees/w") + "\n",
		"forged/.git":                     "gitdir: meta\n",
		"forged/meta/commondir":           at("shop/.git"),
		"forged/meta/gitdir":              "../.git",
		"plain/file":                      "",
	} {
		if err := os.MkdirAll(filepath.Dir(at(path)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(at(path), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for dir, want := range map[string]bool{"shop/sub": true, "real": true, "copy": false, "forged": false, "shopping": false, "plain": false} {
		if got := Vouches(at("shop"), at(dir)); got != want {
			t.Errorf("shop vouches for %s: %v", dir, got)
		}
	}
	// The home directory is a repository here, as with dotfiles, and still no workspace.
	if got, inGit := Default(at("plain")); got != at("plain") || inGit {
		t.Errorf("the workspace of plain is %s", got)
	}
	if got, _ := Default(root); got != "" {
		t.Errorf("the home directory stands for %s", got)
	}
}
