package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
)

// startBare starts the program in ./bare.
func (b *bench) startBare() (endpoint cluster.Endpoint) {
	if b.bare == "" {
		b.bare = b.build("bench/speed/bare")
	}
	m := b.newMachine()
	cmd := m.command(b.bare, string(m.data()))
	cmd.Stderr = os.Stderr
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	b.cleanup(func() { check(errors.Join(stdin.Close(), cmd.Wait())) })
	check(json.NewDecoder(stdout).Decode(&endpoint))
	return endpoint
}

// bareClient calls Temporal straight from this process, so it pays for no MCP server in between.
type bareClient struct {
	pacer
	temporal client.Client
}

func (b *bench) dial(endpoint cluster.Endpoint) *bareClient {
	c := &bareClient{temporal: must(endpoint.Client(slog.New(slog.DiscardHandler)))}
	b.cleanup(c.temporal.Close)
	return c
}

// run takes four updates.
func (c *bareClient) run() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	id := rand.Text()
	update := client.UpdateWorkflowOptions{UpdateName: "step", WaitForStage: client.WorkflowUpdateStageCompleted}
	c.wait(func() {
		start := c.temporal.NewWithStartWorkflowOperation(client.StartWorkflowOptions{
			ID: id, TaskQueue: "bare", WorkflowIDConflictPolicy: enumspb.WORKFLOW_ID_CONFLICT_POLICY_FAIL,
		}, "Parent")
		check(must(c.temporal.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{StartWorkflowOperation: start, UpdateOptions: update})).Get(ctx, nil))
	})
	for i := range 3 {
		update.WorkflowID = fmt.Sprint(id, "/", i)
		c.wait(func() {
			// Backing off keeps early calls from taking the CPU that would start the child.
			for delay := 2 * time.Millisecond; ; delay += delay / 3 {
				handle, err := c.temporal.UpdateWorkflow(ctx, update)
				if _, early := errors.AsType[*serviceerror.NotFound](err); !early {
					check(must(handle, err).Get(ctx, nil))
					return
				}
				time.Sleep(delay)
			}
		})
	}
}
