package ledger

import (
	"path/filepath"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/host/capability"
	"github.com/signalbox-mcp/signalbox/models"
)

// Snapshot is a conversation's latest snapshot, or the zero Snapshot.
func (l Ledger) Snapshot(conversation string) (capability.Snapshot, error) {
	return read[capability.Snapshot](l.path(snapshotsDir, conversation))
}

// SaveSnapshot replaces it.
func (l Ledger) SaveSnapshot(conversation string, snapshot capability.Snapshot) error {
	return datadir.WritePrivate(l.path(snapshotsDir, conversation), models.JSON(snapshot))
}

// Binding ties a run to a native Goal, as that stood when the run was last planned.
type Binding struct {
	Thread          string `json:"thread"`
	ObjectiveDigest string `json:"objective_digest"`
}

// Binding is a run's binding, or the zero Binding.
func (l Ledger) Binding(runID string) (Binding, error) { return read[Binding](l.bindingPath(runID)) }

// Bind replaces it.
func (l Ledger) Bind(runID string, binding Binding) error {
	return datadir.WritePrivate(l.bindingPath(runID), models.JSON(binding))
}

func (l Ledger) bindingPath(runID string) string {
	return filepath.Join(l.path(runsDir, runID), "goal")
}
