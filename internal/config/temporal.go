package config

// Temporal names an external Temporal cluster. An empty address means the embedded server.
// Relative paths start at the folder of the settings file.
type Temporal struct {
	Address string `yaml:"address"`
	// Namespace must exist already. Empty means "default".
	Namespace string `yaml:"namespace"`
	// TLS turns on TLS with the system's roots. An API key or any field below turns it on too.
	TLS        bool   `yaml:"tls"`
	CAFile     string `yaml:"ca_file"`
	CertFile   string `yaml:"cert_file"`
	KeyFile    string `yaml:"key_file"`
	ServerName string `yaml:"server_name"`
	APIKeyFile string `yaml:"api_key_file"`
	// Encrypt says whether payloads are encrypted. Unset means yes, unless the address is on loopback.
	Encrypt *bool `yaml:"encrypt"`
	// PayloadKeyFile holds the key that teammates share. Empty means payload.key.
	PayloadKeyFile string `yaml:"payload_key_file"`

	// savedAddress is the address in the settings file.
	savedAddress string
}

// UnmarshalYAML remembers the file's address, so that AddressOverride can tell it from a flag's.
func (t *Temporal) UnmarshalYAML(unmarshal func(any) error) error {
	type plain Temporal
	err := unmarshal((*plain)(t))
	t.savedAddress = t.Address
	return err
}

// AddressOverride is the address if a flag or variable gave it, and empty if the settings file did.
func (t Temporal) AddressOverride() string {
	if t.Address == t.savedAddress {
		return ""
	}
	return t.Address
}
