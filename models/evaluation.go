package models

// Evaluation is all that Temporal knows of an evaluation run. Prompts, expectations and answers stay on the machine.
type Evaluation struct {
	RunID       string `json:"evaluation_run_id"`
	Attempts    int    `json:"attempts"`
	Concurrency int    `json:"concurrency"`
	// Started counts the attempts handed out, and so is the number of the next.
	Started  int `json:"started"`
	Finished int `json:"finished"`
}
