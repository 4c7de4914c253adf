// Package codex reads a thread's Goal from Codex's app-server. It has no way to change one.
package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
	"github.com/signalbox-mcp/signalbox/internal/process"
	"github.com/signalbox-mcp/signalbox/models"
)

const readTimeout = 15 * time.Second

// The statuses of a Goal that Signalbox tells apart. Any other, such as paused or budgetLimited, holds work.
const (
	Active   = "active"
	Complete = "complete"
)

// Goal is the objective that Codex pursues in a thread.
type Goal struct {
	Objective string `json:"objective"`
	Status    string `json:"status"`
}

// ReadGoal is nil if the thread has no Goal.
func ReadGoal(ctx context.Context, site models.Site, thread string) (*Goal, error) {
	program, err := exec.LookPath("codex")
	if err != nil {
		return nil, errors.New("codex is not on the server's PATH")
	}
	// A real pipe, which the server inherits: copying from any other reader would outlast a server that fails.
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	answers, stdout := io.Pipe()
	ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, fmt.Errorf("no answer in %v", readTimeout))
	defer cancel()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		// In the home directory, so that no repository's settings apply.
		err := process.Run(ctx, process.Command{Args: []string{program, "app-server"}, Dir: site.Home, Stdin: stdin, Stdout: stdout})
		stdout.CloseWithError(err)
	}()
	goal, err := converse(requests, json.NewDecoder(io.LimitReader(answers, models.MaxRequestBytes)), thread)
	requests.Close()
	answers.Close()
	cancel()
	<-ended
	if err != nil {
		return nil, fmt.Errorf("codex app-server: %w", err)
	}
	return goal, nil
}

func converse(requests io.Writer, answers *json.Decoder, thread string) (*Goal, error) {
	fmt.Fprintf(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"signalbox","version":%s},"capabilities":{"experimentalApi":true}}}`+"\n",
		models.JSON(buildinfo.Version))
	if _, err := await(answers, "1"); err != nil {
		return nil, err
	}
	fmt.Fprintf(requests, `{"method":"initialized"}`+"\n"+`{"id":2,"method":"thread/goal/get","params":{"threadId":%s}}`+"\n", models.JSON(thread))
	return await(answers, "2")
}

// await skips the server's notifications and its own requests.
func await(answers *json.Decoder, id string) (*Goal, error) {
	for {
		var message struct {
			ID     json.RawMessage
			Method string
			Result struct{ Goal *Goal }
			Error  *struct{ Message string }
		}
		switch err := answers.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil, errors.New("it ended without an answer")
		case err != nil:
			return nil, err
		case string(message.ID) != id || message.Method != "":
		case message.Error != nil:
			return nil, errors.New(models.Line(message.Error.Message, 200))
		default:
			return message.Result.Goal, nil
		}
	}
}
