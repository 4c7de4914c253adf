package router

import (
	"context"
	"errors"
	"os"
	"strconv"
	"syscall"

	"github.com/signalbox-mcp/signalbox/models"
)

// Caller is who is asking. None of it comes from a tool's arguments.
type Caller struct {
	// StartDir is the canonical folder that the caller's process started in.
	StartDir string
	Host     models.Host
	// Conversation is the host's own ID for the conversation, if it gives one.
	Conversation string
	// Window is the process ID of the MCP server that relays the call, and empty elsewhere.
	Window string
	// Person is set for the command line and the board. It is the user, who may reach any workspace.
	Person bool
	// Roots lists the folders that the MCP client vouches for. It may be nil.
	Roots func(context.Context) ([]string, error)
	// Ask puts a question to the user through the client. It is nil if the client cannot do that.
	Ask func(context.Context, Question) (Answer, error)

	// approvedAction is the digest of an action that the host put to the user before it made this call.
	approvedAction string
}

// Question is a yes-or-no question for the user.
type Question struct {
	// Subject is the ID of what is being decided.
	Subject string
	Text    string
}

// Answer is what became of a Question.
type Answer int

// The answers. Declined is a prompt that was waved away, where Rejected is an explicit no.
const (
	Unanswered Answer = iota
	Approved
	Rejected
	Declined
)

// ThisWindow is the Window of the current process.
func ThisWindow() string { return strconv.Itoa(os.Getpid()) }

func windowIsOpen(window string) bool {
	pid, err := strconv.Atoi(window)
	if err != nil {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// processStart tells this process from an earlier one that had the same ID.
var processStart = newKey()

func (c Caller) origin(common models.Common) models.Origin {
	conversation := c.Conversation
	switch {
	case conversation != "":
	case common.Session() != "":
		conversation = "session-" + models.ShortHash(16, common.Session())
	case c.Window != "":
		conversation = "window-" + processStart
	}
	return models.Origin{Conversation: conversation, Window: c.Window}
}
