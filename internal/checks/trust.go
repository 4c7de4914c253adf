package checks

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

const trustFormat = 1

// trustedCopy is what a person agreed to.
type trustedCopy struct {
	Format int `json:"format"`
	// Repository is the trusted folder as it is named in the main checkout.
	Repository string `json:"repository"`
	// Path is the PATH of the shell in which trust was given.
	Path string `json:"path"`
	Rules
	// folder is the trusted folder in the checkout at hand. Checks run there.
	// It is empty for a worktree that has been removed, or cut off from its repository.
	folder string
}

// Trust stores rules as the trusted copy for a folder and its worktrees. Their checks will run with searchPath as PATH.
func Trust(dir datadir.Dir, folder string, rules Rules, searchPath string) error {
	repository := workspace.InMainCheckout(folder)
	data, err := json.MarshalIndent(trustedCopy{Format: trustFormat, Repository: repository, Path: searchPath, Rules: rules}, "", "  ")
	if err != nil {
		return err
	}
	return datadir.WritePrivate(copyPath(dir, repository), data)
}

// TrustedRules returns the trusted copy of exactly this folder. The error is fs.ErrNotExist if there is none.
func TrustedRules(dir datadir.Dir, folder string) (Rules, error) {
	trusted, err := load(dir, folder)
	return trusted.Rules, err
}

// Revoke removes the trusted copy that holds in start, and returns the folder that it was for, or "" if none holds.
func Revoke(dir datadir.Dir, start string) (string, error) {
	for _, folder := range upwards(start) {
		if err := os.Remove(copyPath(dir, workspace.InMainCheckout(folder))); !errors.Is(err, fs.ErrNotExist) {
			return folder, err
		}
	}
	return "", nil
}

// Folder is the folder that a person in start means to trust: the nearest one
// with a checks file, else the root of the checkout.
func Folder(start string) (string, error) {
	folders := foldersInCheckout(models.Site{Workspace: start})
	folder := folders[len(folders)-1]
	if i := slices.IndexFunc(folders, hasFile); i >= 0 {
		folder = folders[i]
	}
	if home := workspace.Site(folder, folder, "").Home; folder == filepath.Dir(folder) || workspace.Contains(folder, home) {
		return "", models.Refuse(models.InvalidArguments, "%s holds far more than one project", folder).Try("Run this in the project's folder.")
	}
	return folder, nil
}

func hasFile(folder string) bool {
	_, err := Read(folder)
	return !errors.Is(err, fs.ErrNotExist)
}

// governing is the trusted copy that holds at a site, or nil. Removing a worktree in the middle of a run is no way round it.
func governing(dir datadir.Dir, site models.Site) (*trustedCopy, error) {
	trusted, err := nearest(dir, site.Folder())
	if trusted != nil || err != nil || site.InMainCheckout == "" || site.InMainCheckout == workspace.InMainCheckout(site.Folder()) {
		return trusted, err
	}
	if trusted, err = nearest(dir, site.InMainCheckout); trusted != nil {
		trusted.folder = ""
	}
	return trusted, err
}

// nearest is the first trusted copy at or above start, or nil. It looks past
// nested checkouts, so that `git init` in a subfolder is no way round a check.
func nearest(dir datadir.Dir, start string) (*trustedCopy, error) {
	for _, folder := range upwards(start) {
		trusted, err := load(dir, folder)
		if err == nil {
			return &trusted, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, nil
}

func load(dir datadir.Dir, folder string) (trustedCopy, error) {
	repository := workspace.InMainCheckout(folder)
	path := copyPath(dir, repository)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return trustedCopy{}, err
	}
	trusted := trustedCopy{folder: folder}
	if err != nil || json.Unmarshal(data, &trusted) != nil || trusted.Format != trustFormat || trusted.Repository != repository {
		return trustedCopy{}, models.Refuse(models.StateConflict, "the trusted checks in %s are damaged, or were written by a newer Signalbox", path).
			Try("Ask the user to run `signalbox trust` again, or `signalbox trust --revoke`, in %s.", folder)
	}
	return trusted, nil
}

func copyPath(dir datadir.Dir, repository string) string {
	return dir.Path("checks", "trusted", models.ShortHash(32, repository)+".json")
}

// upwards lists folder and every folder above it.
func upwards(folder string) []string {
	folders := []string{folder}
	for folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
		folders = append(folders, folder)
	}
	return folders
}
