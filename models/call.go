package models

// Call identifies one call, so that a retry never applies twice.
type Call struct {
	// Key comes from the caller's idempotency key or, without one, is made for this call alone.
	Key string `json:"key,omitempty"`
	// Keyed is set when the caller gave the key.
	Keyed bool `json:"keyed,omitempty"`
	// Digest covers what the call asks for.
	Digest string `json:"digest,omitempty"`
}

// NewCall identifies a call by the caller's idempotency key, if it gave one.
// Keys count per session and per namespace.
func NewCall(namespace string, common Common, digest string) Call {
	if common.IdempotencyKey == "" {
		return Call{Digest: digest}
	}
	return Call{Key: ShortHash(24, namespace, common.Session(), common.IdempotencyKey), Keyed: true, Digest: digest}
}

// Repeats reports whether c is a retry of an earlier call. The same key with other content is refused.
func (c Call) Repeats(earlier Call) (bool, error) {
	if c.Key == "" || c.Key != earlier.Key {
		return false, nil
	}
	if c.Digest != earlier.Digest {
		return false, KeyReused()
	}
	return true, nil
}

// KeyReused refuses an idempotency key that already stands for another call.
func KeyReused() *Refusal {
	return Refuse(IdempotencyConflict, "this idempotency_key was already used with different arguments").
		Try("Repeat the first call unchanged, or use a new idempotency_key.")
}
