package models

// The limits on input. Each is refused with LimitExceeded before any work is done.
const (
	MaxObjectiveBytes = 64 << 10
	MaxRequestBytes   = 8 << 20
	MaxPhases         = 32
	MaxWorkItems      = 2000
	MaxSupports       = 3
	MaxSkills         = 10000
	MaxSkillFileBytes = 1 << 20
	MaxProfileBytes   = 256 << 10
	MaxPolicyBytes    = 64 << 10
	MaxNotesBytes     = 16 << 10
)

// MaxResultBytes bounds a tool's result, which some hosts cut at this size.
const MaxResultBytes = 10000

// TooLong refuses a text past its limit.
func TooLong(name string, size, limit int) *Refusal {
	return Refuse(LimitExceeded, "%s is %d bytes and the limit is %d", name, size, limit).
		Try("Shorten it, or put the long text in a file and name the file.")
}
