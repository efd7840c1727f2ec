package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxPendingCalls = 1024
	// drainTimeout outlasts the longest tool call.
	drainTimeout = 55 * time.Second
)

// Stdio is MCP's line transport over in and out. Unlike the SDK's, it answers a malformed line
// with an error and reads on, and at the end of input it first answers the calls it has received.
func Stdio(in io.Reader, out io.Writer) mcp.Transport {
	return &lineConn{
		in: bufio.NewReaderSize(in, MaxMessageBytes), out: out,
		incoming: make(chan jsonrpc.Message),
		answered: make(chan struct{}, 1),
		closed:   make(chan struct{}),
		pending:  map[jsonrpc.ID]struct{}{},
	}
}

type lineConn struct {
	in       *bufio.Reader
	incoming chan jsonrpc.Message // closed once input has ended and every call is answered
	answered chan struct{}        // signals that pending has shrunk
	closed   chan struct{}
	once     sync.Once

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]struct{}
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) {
	go c.readLines()
	return c, nil
}

func (c *lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.once.Do(func() { close(c.closed) })
	return nil
}

func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg, ok := <-c.incoming:
		if ok {
			return msg, nil
		}
	case <-c.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

func (c *lineConn) Write(_ context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if response, ok := msg.(*jsonrpc.Response); ok && !c.settle(response.ID) {
		return nil // cancelled, and the client expects no answer
	}
	_, err = c.out.Write(append(data, '\n'))
	return err
}

func (c *lineConn) readLines() {
	defer close(c.incoming)
	defer c.drain()
	for {
		line, err := c.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = c.in.ReadSlice('\n')
			}
			c.reject(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a message may hold at most %d bytes", MaxMessageBytes))
		} else if msg := c.admit(bytes.TrimSpace(line)); msg != nil {
			select {
			case c.incoming <- msg:
			case <-c.closed:
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// admit returns the message on line, or nil when there is none to pass on.
func (c *lineConn) admit(line []byte) jsonrpc.Message {
	if len(line) == 0 {
		return nil
	}
	if !json.Valid(line) {
		c.reject(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message per line")
		return nil
	}
	msg, err := jsonrpc.DecodeMessage(bytes.Clone(line)) // it keeps slices of its input
	if err != nil {
		c.reject(nil, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message; batches are not supported")
		return nil
	}
	req, ok := msg.(*jsonrpc.Request)
	switch {
	case !ok:
	case req.IsCall():
		if problem := c.expect(req.ID); problem != "" {
			c.reject(req.ID.Raw(), jsonrpc.CodeInvalidRequest, problem)
			return nil
		}
	case req.Method == "notifications/cancelled":
		var params mcp.CancelledParams
		if json.Unmarshal(req.Params, &params) == nil {
			if id, err := jsonrpc.MakeID(params.RequestID); err == nil {
				c.settle(id)
			}
		}
	}
	return msg
}

// expect notes a call that needs an answer, or says why it cannot be taken.
func (c *lineConn) expect(id jsonrpc.ID) (problem string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.pending[id]; ok {
		return "a call with this id is still running; give each call its own id"
	}
	if len(c.pending) >= maxPendingCalls {
		return fmt.Sprintf("%d calls are already running; wait for their answers", maxPendingCalls)
	}
	c.pending[id] = struct{}{}
	return ""
}

// settle forgets a call, and reports whether it was still waiting for its answer.
func (c *lineConn) settle(id jsonrpc.ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, waiting := c.pending[id]
	delete(c.pending, id)
	select {
	case c.answered <- struct{}{}:
	default:
	}
	return waiting
}

func (c *lineConn) idle() bool {
	c.writing.Lock() // the last answer may be on its way out
	defer c.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.pending) == 0
}

func (c *lineConn) drain() {
	giveUp := time.After(drainTimeout)
	for !c.idle() {
		select {
		case <-c.answered:
		case <-c.closed:
			return
		case <-giveUp:
			return
		}
	}
}

// reject writes an error by hand, since the SDK leaves out an id that JSON-RPC wants as null.
func (c *lineConn) reject(id any, code int64, message string) {
	c.writing.Lock()
	defer c.writing.Unlock()
	// If output is broken, the next Write ends the session.
	_ = json.NewEncoder(c.out).Encode(map[string]any{
		"jsonrpc": "2.0", "id": id, "error": &jsonrpc.Error{Code: code, Message: message},
	})
}
