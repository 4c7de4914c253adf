package config

import "time"

// Evaluation holds the evaluation adapters and their authorisations, each by name.
type Evaluation struct {
	Adapters       map[string]Adapter       `yaml:"adapters"`
	Authorizations map[string]Authorization `yaml:"authorizations"`
}

// AdapterKind says what answers an evaluation's prompts.
type AdapterKind string

// The adapter kinds.
const (
	BuiltinAdapter    AdapterKind = "builtin"
	SubprocessAdapter AdapterKind = "subprocess"
)

// Adapter answers an evaluation's prompts.
type Adapter struct {
	Kind AdapterKind `json:"kind" yaml:"kind"`
	// Skills is a folder that replaces skill discovery for the built-in router. The rest is for a subprocess.
	Skills string `json:"skills,omitempty" yaml:"skills"`
	// Command is an absolute executable and its arguments. No shell reads it.
	Command []string `json:"command,omitempty" yaml:"command"`
	// Dir is where the command runs. Empty means a new, empty folder for each attempt.
	Dir string            `json:"dir,omitempty" yaml:"dir"`
	Env map[string]string `json:"env,omitempty" yaml:"env"`
	// Timeout and MaxOutputBytes bound each message.
	Timeout        time.Duration `json:"timeout,omitempty" yaml:"timeout"`
	MaxOutputBytes int           `json:"max_output_bytes,omitempty" yaml:"max_output_bytes"`
	Concurrency    int           `json:"concurrency,omitempty" yaml:"concurrency"`
	// Profile and ExecutionMode are passed on to the command.
	Profile       string `json:"profile,omitempty" yaml:"profile"`
	ExecutionMode string `json:"execution_mode,omitempty" yaml:"execution_mode"`
}

// Authorization lets tool calls use an adapter.
type Authorization struct {
	Adapter string `yaml:"adapter"`
	// Budget is the number of attempts that all runs under this name may make together.
	Budget int `yaml:"budget"`
}
