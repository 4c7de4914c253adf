package models

import (
	"errors"
	"fmt"
)

// Code is the public name of a kind of refusal.
type Code string

// The refusal codes.
const (
	InvalidArguments      Code = "invalid-arguments"
	LimitExceeded         Code = "limit-exceeded"
	StateConflict         Code = "state-conflict"
	IdempotencyConflict   Code = "idempotency-conflict"
	TransitionNotAllowed  Code = "transition-not-allowed"
	WorkspaceUntrusted    Code = "workspace-root-untrusted"
	ProfileInvalid        Code = "profile-invalid"
	SupportForbidden      Code = "support-forbidden"
	ConsentStale          Code = "consent-stale"
	EngineUnavailable     Code = "engine-unavailable"
	CapabilityUnavailable Code = "capability-unavailable"
	InternalError         Code = "internal-error"
)

// Refusal is an error that is safe to show to a model or a person. A refused
// call has changed nothing. Any other error reaches a model only as a correlation ID.
type Refusal struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Fallback is the call or step that would work.
	Fallback             string   `json:"fallback_action"`
	RequiredCapabilities []string `json:"required_capabilities,omitempty"`
	CorrelationID        string   `json:"correlation_id,omitempty"`
}

// Refuse starts a refusal that names its cause. Finish it with Try.
func Refuse(code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Try says what would work instead.
func (r *Refusal) Try(format string, args ...any) *Refusal {
	r.Fallback = fmt.Sprintf(format, args...)
	return r
}

// Needs names the capabilities that are missing.
func (r *Refusal) Needs(capabilities ...string) *Refusal {
	r.RequiredCapabilities = capabilities
	return r
}

func (r *Refusal) Error() string { return r.Message }

// Refused reports whether err is a refusal with that code.
func Refused(err error, code Code) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == code
}
