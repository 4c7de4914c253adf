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

func (t Target) namedIn(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		isStage := func(stage models.Stage) bool { return strings.EqualFold(name, string(stage)) }
		return name == everyGate || strings.EqualFold(name, t.PhaseID) || strings.EqualFold(name, t.ExitGate) ||
			isStage(t.Stage) || slices.ContainsFunc(t.Covers, isStage)
	})
}

// Trusted lists the trusted checks on a phase's gate.
func Trusted(dir datadir.Dir, workspaceRoot string, t Target) ([]models.Check, error) {
	trusted, err := governing(dir, workspaceRoot)
	if err != nil || trusted == nil {
		return nil, err
	}
	var found []models.Check
	for _, check := range trusted.Checks {
		if t.namedIn(check.Gates) {
			found = append(found, check.Check)
		}
	}
	return found, nil
}

// NeedsApproval reports whether a person must release a phase. Approvals only
// narrow what an agent may do, so those of the workspace file count without trust.
func NeedsApproval(dir datadir.Dir, workspaceRoot string, t Target) (bool, error) {
	trusted, err := governing(dir, workspaceRoot)
	if err != nil {
		return false, err
	}
	if trusted != nil && t.namedIn(trusted.Approvals) {
		return true, nil
	}
	for _, folder := range foldersInCheckout(workspaceRoot) {
		proposed, err := Read(folder)
		// Once there is a trusted copy, breaking the workspace file must not stop work.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && trusted == nil {
			return false, err
		}
		if t.namedIn(proposed.Approvals) {
			return true, nil
		}
	}
	return false, nil
}

// Notice says in one line how the workspace file departs from what is trusted. It is empty if it does not.
func Notice(dir datadir.Dir, workspaceRoot string) string {
	const stillApplies = "; the trusted copy still applies"
	trusted, err := governing(dir, workspaceRoot)
	if err != nil {
		return err.Error()
	}
	for _, folder := range foldersInCheckout(workspaceRoot) {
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

// foldersInCheckout lists start and the folders above it, up to the root of its git checkout.
func foldersInCheckout(start string) []string {
	folders := upwards(start)
	return folders[:slices.Index(folders, workspace.Root(start))+1]
}
