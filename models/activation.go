package models

// InHand reports whether the phase is an agent's to work on: handed out, and neither waiting nor over.
func (s PhaseStatus) InHand() bool {
	return s == Ready || s == Active || s == Verifying || s == Rerouting
}
