// Package checks decides which commands guard a gate, and runs them.
//
// A workspace's .signalbox/checks.yaml only proposes checks. A person trusts
// them, which stores a copy in the data directory, and only that copy ever runs.
package checks

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

// Target is a phase, by each of the names that a checks file may call it.
type Target struct {
	PhaseID  string
	Stage    models.Stage
	ExitGate string
	Covers   []models.Stage `json:",omitempty"`
}

// NamedIn reports whether a list of gates or approvals means the phase.
func (t Target) NamedIn(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		isStage := func(stage models.Stage) bool { return strings.EqualFold(name, string(stage)) }
		return name == everyGate || strings.EqualFold(name, t.PhaseID) || strings.EqualFold(name, t.ExitGate) ||
			isStage(t.Stage) || slices.ContainsFunc(t.Covers, isStage)
	})
}

// Trusted lists the trusted checks on a phase's gate.
func Trusted(dir datadir.Dir, site models.Site, t Target) ([]models.Check, error) {
	trusted, err := governing(dir, site)
	if err != nil || trusted == nil {
		return nil, err
	}
	var found []models.Check
	for _, check := range trusted.Checks {
		if t.NamedIn(check.Gates) {
			found = append(found, check.Check)
		}
	}
	return found, nil
}

// Approvals adds to those that a run has already the names of the phases that wait for a person at a site.
// Approvals only narrow what an agent may do, so those of the workspace file count without trust.
func Approvals(dir datadir.Dir, site models.Site, earlier []string) ([]string, error) {
	trusted, err := governing(dir, site)
	if err != nil {
		return nil, err
	}
	names := slices.Clone(earlier)
	if trusted != nil {
		names = append(names, trusted.Approvals...)
	}
	for _, folder := range foldersInCheckout(site) {
		proposed, err := Read(folder)
		// Once there is a trusted copy, breaking the workspace file must not stop work.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && trusted == nil {
			return nil, err
		}
		names = append(names, proposed.Approvals...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Notice says in one line how the workspace file departs from what is trusted. It is empty if it does not.
func Notice(dir datadir.Dir, site models.Site) string {
	const stillApplies = "; the trusted copy still applies"
	trusted, err := governing(dir, site)
	if err != nil {
		return err.Error()
	}
	for _, folder := range foldersInCheckout(site) {
		if trusted != nil && folder == trusted.folder {
			break
		}
		if proposed, _ := Read(folder); len(proposed.Checks) > 0 {
			return FileName + " proposes checks that do not run until the user runs `signalbox trust`"
		}
	}
	if trusted == nil {
		return ""
	}
	if trusted.folder == "" {
		return lostWorktree(site).Error()
	}
	switch proposed, err := Read(trusted.folder); {
	case errors.Is(err, fs.ErrNotExist):
		return FileName + " is missing" + stillApplies
	case err != nil:
		return FileName + " has changed and is invalid" + stillApplies
	case proposed.String() != trusted.String():
		return FileName + " has changed" + stillApplies + " until the user runs `signalbox trust`"
	}
	return ""
}

// foldersInCheckout lists the site's folder and those above it, up to the root of its workspace's git checkout.
func foldersInCheckout(site models.Site) []string {
	folders := upwards(site.Folder())
	return folders[:slices.Index(folders, workspace.Root(site.Workspace))+1]
}
