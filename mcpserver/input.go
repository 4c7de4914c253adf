package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/signalbox-mcp/signalbox/models"
)

// lockedWriter keeps the guard's answers and the server's from interleaving.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

// lineGuard passes on the client's messages, one a line, and answers those
// past the size limit itself without ever holding more than the limit.
type lineGuard struct {
	in      *bufio.Reader
	out     io.Writer
	pending []byte
	ended   atomic.Bool
}

func newLineGuard(in io.Reader, out io.Writer) *lineGuard {
	return &lineGuard{in: bufio.NewReaderSize(in, 64<<10), out: out}
}

func (g *lineGuard) Read(p []byte) (int, error) {
	for len(g.pending) == 0 {
		if g.ended.Load() {
			return 0, io.EOF
		}
		line, err := g.readLine()
		if errors.Is(err, io.EOF) {
			g.ended.Store(true)
		} else if err != nil {
			return 0, err
		}
		// PowerShell starts a pipe with a byte-order mark.
		if line = bytes.TrimPrefix(line, []byte("\uFEFF")); len(bytes.TrimSpace(line)) > 0 {
			g.pending = line
		}
	}
	n := copy(p, g.pending)
	if g.pending = g.pending[n:]; len(g.pending) == 0 {
		g.pending = nil
	}
	return n, nil
}

// edgeBytes is how much of each end of an oversized message is searched for its ID.
const edgeBytes = 1024

// readLine returns nothing for a line that it has refused.
func (g *lineGuard) readLine() ([]byte, error) {
	var line, tail []byte
	for size := 0; ; {
		chunk, err := g.in.ReadSlice('\n')
		if size += len(chunk); size <= models.MaxRequestBytes+len("\r\n") {
			line = append(line, chunk...)
		} else {
			if tail == nil {
				tail, line = line[len(line)-edgeBytes:], bytes.Clone(line[:edgeBytes])
			}
			tail = slices.Concat(tail[max(0, len(tail)-edgeBytes):], chunk)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case tail != nil:
			return nil, errors.Join(err, g.refuse(line, tail, size))
		default:
			return line, err
		}
	}
}

// Clients put a request's ID either before its params or last.
var (
	idFirst = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[^{]*\{[^{\[]*?"id"\s*:\s*(-?\d+|"[^"\\]*")`)
	})
	idLast = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"id"\s*:\s*(-?\d+|"[^"\\]*")[^{}\]]*\}\s*$`)
	})
)

func (g *lineGuard) refuse(head, tail []byte, size int) error {
	answer := struct {
		Version string                   `json:"jsonrpc"`
		ID      json.RawMessage          `json:"id"`
		Result  *mcp.CallToolResult      `json:"result,omitempty"`
		Error   *mcp.JSONRPCErrorDetails `json:"error,omitempty"`
	}{Version: mcp.JSONRPC_VERSION}
	match := idFirst().FindSubmatch(head)
	if match == nil {
		match = idLast().FindSubmatch(tail)
	}
	if match != nil && json.Valid(match[1]) {
		answer.ID = match[1]
	}
	refusal := models.TooLong("the request", size, models.MaxRequestBytes)
	if call := []byte(`"tools/call"`); answer.ID != nil && (bytes.Contains(head, call) || bytes.Contains(tail, call)) {
		answer.Result = render(models.JSON(refusal), true)
	} else {
		answer.Error = &mcp.JSONRPCErrorDetails{Code: mcp.INVALID_REQUEST, Message: string(refusal.Code) + ": " + refusal.Message}
	}
	_, err := g.out.Write(append(models.JSON(answer), '\n'))
	return err
}
