package workspace

// Default is the workspace that a start directory stands for, and whether it is a git checkout.
// It is empty for the home directory and what lies above it, which vouch for nothing.
func Default(startDir string) (root string, inGit bool) {
	if startDir == "" || tooWide(startDir, homeDir()) {
		return "", false
	}
	return gitRoot(startDir)
}

// Vouches reports whether a trusted root covers dir: dir lies inside it, or in a git worktree of the same repository.
// Both are canonical.
func Vouches(root, dir string) bool {
	if root == "" {
		return false
	}
	if Contains(root, dir) {
		return true
	}
	checkout, inGit := gitRoot(dir)
	return inGit && Repository(checkout) == Repository(root)
}
