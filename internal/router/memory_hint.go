package router

import "github.com/signalbox-mcp/signalbox/models"

// rememberHint asks for remember_workflow at the end of a run that memory observes. It is empty otherwise.
func (c *call) rememberHint(models.Run) string { return "" }
