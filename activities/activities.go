// Package activities holds the side effects of the workflows.
package activities

import (
	"errors"
	"log/slog"

	"go.temporal.io/sdk/temporal"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// Activities carries what they all depend on. Every exported method is an activity.
type Activities struct {
	Dir     datadir.Dir
	Config  config.Config
	Store   *store.Store
	Routing *routing.Router
	Memory  *memory.Memory
	Log     *slog.Logger
	// Hold keeps the daemon from exiting until release is called.
	Hold func() (release func())
}

const refusalType = "Refusal"

// Carry wraps a refusal so that it crosses Temporal whole and is not retried. Other errors pass unchanged.
func Carry(err error) error {
	refusal, ok := errors.AsType[*models.Refusal](err)
	if !ok {
		return err
	}
	return temporal.NewApplicationErrorWithOptions(refusal.Message, refusalType, temporal.ApplicationErrorOptions{
		NonRetryable: true, Details: []any{refusal}, Category: temporal.ApplicationErrorCategoryBenign,
	})
}

// Unpack is the inverse of Carry.
func Unpack(err error) error {
	if carried, ok := errors.AsType[*temporal.ApplicationError](err); ok && carried.Type() == refusalType {
		var refusal *models.Refusal
		if carried.Details(&refusal) == nil {
			return refusal
		}
	}
	return err
}
