package router

import (
	"cmp"
	"context"

	"github.com/signalbox-mcp/signalbox/internal/host/ledger"
	"github.com/signalbox-mcp/signalbox/models"
)

// VerifiedHost marks a result that rests on what a host's hooks observed.
const VerifiedHost = "verified-host"

// Identify completes a caller from what a hook announced under the host's ID for the call.
// Claude Code's own variable names a conversation that may since have been cleared.
func (s *Service) Identify(caller Caller, callID string) Caller {
	// A call that no hook announced keeps what the protocol said of it.
	if announced, _ := s.ledger().Announced(callID); announced.Conversation != "" {
		caller.Conversation, caller.approvedAction = announced.Conversation, announced.Asked
	}
	return caller
}

// CheckHost refuses a caller in whose conversation no hook has fired.
func (s *Service) CheckHost(_ context.Context, caller Caller) error {
	_, err := s.verifiedRecord(caller)
	return err
}

func (s *Service) verifiedRecord(caller Caller) (ledger.Conversation, error) {
	record, err := s.ledger().Conversation(caller.Conversation)
	// One host started inside another inherits that one's conversation ID.
	if err != nil || (record.Host != "" && cmp.Or(caller.Host, record.Host) == record.Host) {
		return record, err
	}
	refusal := models.Refuse(models.CapabilityUnavailable, "the host is not verified: no Signalbox hook is known to have fired in this conversation").Needs("verified-host")
	switch caller.Host {
	case models.Claude:
		return record, refusal.Try("Have the user run signalbox install claude and restart it. The work loop needs no verified host.")
	case models.Codex:
		return record, refusal.Try("Have the user run signalbox install codex, restart it and trust the hooks under /hooks. The work loop needs no verified host.")
	}
	return record, refusal.Try("Only Claude Code and Codex can be verified, after signalbox install claude or signalbox install codex. The work loop needs no verified host.")
}
