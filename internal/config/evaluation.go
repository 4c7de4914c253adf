package config

// Evaluation holds the evaluation adapters and their authorisations.
type Evaluation struct{}
