package config

// Temporal names an external Temporal cluster. An empty address means the embedded server.
type Temporal struct {
	Address string `yaml:"address"`
}
