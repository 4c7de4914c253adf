package models

import "time"

// Check is a command that decides a gate, once a person has trusted it.
type Check struct {
	ID      string        `json:"id"`
	Run     string        `json:"run"`
	Timeout time.Duration `json:"timeout"`
}

// CheckResult is what running a Check showed.
type CheckResult struct {
	ID     string `json:"id"`
	Passed bool   `json:"passed"`
	// ExitStatus is -1 when the check could not start or was ended; Cause then says why.
	ExitStatus int    `json:"exit_status"`
	Cause      string `json:"cause,omitempty"`
	// Tail is the bounded end of the output. The whole of it is only in the file at LogPath.
	Tail       string `json:"output_tail,omitempty"`
	LogPath    string `json:"log_path,omitempty"`
	DurationMS int64  `json:"duration_ms"`
}
