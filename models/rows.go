package models

// The rows of the operational database. Times are Unix milliseconds.

// RunRow lists a run. Head holds its Run, or for a goal its GoalHead, as JSON.
type RunRow struct {
	ID           string `gorm:"primaryKey"`
	Machine      string
	Root         string
	Repository   string
	Envelope     Envelope
	Title        string
	Status       RunStatus
	Conversation string
	WindowID     string
	CreatedMs    int64
	UpdatedMs    int64
	Head         []byte
}

// TableName implements gorm's Tabler.
func (RunRow) TableName() string { return "runs" }

// PhaseRow projects one Phase.
type PhaseRow struct {
	RunID   string `gorm:"primaryKey"`
	PhaseID string `gorm:"primaryKey"`
	// AttemptKey is Attempt.Key, empty outside a goal.
	AttemptKey   string
	Position     int
	Status       PhaseStatus
	AwaitsPerson bool
	UpdatedMs    int64
	State        []byte
}

// TableName implements gorm's Tabler.
func (PhaseRow) TableName() string { return "phases" }

// ItemRow projects the ItemState of a goal's item.
type ItemRow struct {
	RunID  string `gorm:"primaryKey"`
	ItemID string `gorm:"primaryKey"`
	State  []byte
}

// TableName implements gorm's Tabler.
func (ItemRow) TableName() string { return "items" }

// BlobRow holds a plan revision or an item's text by BlobKey.
type BlobRow struct {
	RunID  string `gorm:"primaryKey"`
	Digest string `gorm:"primaryKey"`
	Data   []byte
}

// TableName implements gorm's Tabler.
func (BlobRow) TableName() string { return "blobs" }

// KeyRow binds an idempotency key to one call, across all the phases that it could be sent to.
type KeyRow struct {
	ID     string `gorm:"primaryKey"`
	RunID  string
	Digest string
}

// TableName implements gorm's Tabler.
func (KeyRow) TableName() string { return "idempotency_keys" }

// RebuildRow records that a machine's runs have been read from history into this database.
type RebuildRow struct {
	Machine string `gorm:"primaryKey"`
}

// TableName implements gorm's Tabler.
func (RebuildRow) TableName() string { return "rebuilds" }
