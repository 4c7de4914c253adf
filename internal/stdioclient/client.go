// Package stdioclient is a bare JSON-RPC client for an MCP server on stdio. Tests and
// benchmarks use it to see exactly what is on the wire, with no SDK's cost or repairs.
package stdioclient

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
)

// ErrClosed is returned for a request that the server did not live to answer.
var ErrClosed = errors.New("the server has exited")

// Message is any JSON-RPC message.
type Message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("JSON-RPC error %d: %s", e.Code, e.Message) }

// Client is safe for concurrent use.
type Client struct {
	Cmd    *exec.Cmd
	stdin  io.WriteCloser
	exited chan struct{}

	writing sync.Mutex
	mu      sync.Mutex
	lastID  int
	waiting map[string]chan Message
	strays  []string
}

// Start runs a server. handle gets its requests and notifications, and returns a request's result or nil to leave it unanswered.
func Start(cmd *exec.Cmd, handle func(Message) json.RawMessage) (*Client, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &Client{Cmd: cmd, stdin: stdin, exited: make(chan struct{}), waiting: map[string]chan Message{}}
	go c.read(stdout, handle)
	return c, nil
}

func (c *Client) read(stdout io.Reader, handle func(Message) json.RawMessage) {
	defer close(c.exited)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var message Message
		valid := json.Unmarshal(lines.Bytes(), &message) == nil && message.Version == "2.0"
		c.mu.Lock()
		waiter := c.waiting[string(message.ID)]
		switch {
		case valid && message.Method != "":
			go c.answer(message, handle)
		case valid && waiter != nil:
			delete(c.waiting, string(message.ID))
			waiter <- message
		default:
			c.strays = append(c.strays, lines.Text())
		}
		c.mu.Unlock()
	}
	_ = c.Cmd.Wait() // the status is in Cmd.ProcessState
}

func (c *Client) answer(request Message, handle func(Message) json.RawMessage) {
	if handle == nil {
		return
	}
	if result := handle(request); result != nil && request.ID != nil {
		_ = c.send(Message{ID: request.ID, Result: result}) // a server that has gone needs no answer
	}
}

func (c *Client) send(message Message) error {
	message.Version = "2.0"
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.WriteLine(line)
}

// WriteLine sends bytes as they are, with a line end.
func (c *Client) WriteLine(line []byte) error { return c.Write(append(line, '\n')) }

// Write sends a part of a line.
func (c *Client) Write(data []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.stdin.Write(data); err != nil {
		return ErrClosed
	}
	return nil
}

// Request sends a request and waits for its result.
func (c *Client) Request(method string, params json.RawMessage) (json.RawMessage, error) {
	waiter := make(chan Message, 1)
	c.mu.Lock()
	c.lastID++
	id := fmt.Sprint(c.lastID)
	c.waiting[id] = waiter
	c.mu.Unlock()
	if err := c.send(Message{ID: json.RawMessage(id), Method: method, Params: params}); err != nil {
		return nil, err
	}
	var response Message
	select {
	case response = <-waiter:
	case <-c.exited:
		if len(waiter) == 0 {
			return nil, ErrClosed
		}
		response = <-waiter
	}
	if response.Error != nil {
		return nil, response.Error
	}
	return response.Result, nil
}

// Initialize does the handshake of the revisions that have one. capabilities is a JSON object.
func (c *Client) Initialize(clientName, capabilities string) (json.RawMessage, error) {
	result, err := c.Request("initialize", fmt.Appendf(nil,
		`{"protocolVersion":"2025-06-18","capabilities":%s,"clientInfo":{"name":%q,"version":"1"}}`, capabilities, clientName))
	if err != nil {
		return nil, err
	}
	return result, c.send(Message{Method: "notifications/initialized"})
}

// Strays lists the lines of output that were neither a request, a notification nor an awaited response.
func (c *Client) Strays() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.strays
}

// Close ends the server's input and waits for it to exit.
func (c *Client) Close() {
	c.stdin.Close()
	<-c.exited
}

// Kill ends the server at once, as kill -9 does.
func (c *Client) Kill() {
	_ = c.Cmd.Process.Kill() // it may have exited already
	<-c.exited
}
