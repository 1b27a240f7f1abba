package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A Conn is a connection to a server. One goroutine may send while another reads.
type Conn struct {
	net.Conn
	// Patience bounds every read, so that a missing reply fails a test instead of hanging it.
	Patience time.Duration
	in       *bufio.Reader
}

// NewConn speaks RESP over c, which may be a socket or an in-memory connection.
func NewConn(c net.Conn) *Conn {
	return &Conn{Conn: c, Patience: 30 * time.Second, in: bufio.NewReaderSize(c, 64<<10)}
}

// Dial connects over TCP, and closes the connection when the test ends.
func Dial(t testing.TB, addr string) *Conn {
	t.Helper()
	c, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return NewConn(c)
}

// InMemory connects through an embedded server's Dial.
func InMemory(t testing.TB, dial func(ctx context.Context, network, addr string) (net.Conn, error)) *Conn {
	t.Helper()
	c, err := dial(t.Context(), "tcp", "")
	if err != nil {
		t.Fatal(err)
	}
	return NewConn(c)
}

// Port returns what follows the host in an address.
func Port(addr string) string { return addr[strings.LastIndexByte(addr, ':')+1:] }

// AppendCommand appends the request for one command to b.
func AppendCommand(b []byte, args ...string) []byte {
	b = append(strconv.AppendInt(append(b, '*'), int64(len(args)), 10), "\r\n"...)
	for _, arg := range args {
		b = append(strconv.AppendInt(append(b, '$'), int64(len(arg)), 10), "\r\n"...)
		b = append(append(b, arg...), "\r\n"...)
	}
	return b
}

// Send writes a command without waiting for its reply.
func (c *Conn) Send(args ...string) error {
	_, err := c.Write(AppendCommand(nil, args...))
	return err
}

// Do sends a command and reads one reply. An error reply is a Value, not an error.
func (c *Conn) Do(args ...string) (Value, error) {
	if err := c.Send(args...); err != nil {
		return Value{}, err
	}
	return c.Receive()
}

// Must is Do for a command that has to succeed: any error ends the test.
func (c *Conn) Must(t testing.TB, args ...string) Value {
	t.Helper()
	v, err := c.Do(args...)
	if err != nil {
		t.Fatalf("%.80q: %v", args, err)
	}
	if v.Kind == Error {
		t.Fatalf("%.80q: %v", args, v)
	}
	return v
}

// Expect sends the words of a line, and fails the test unless the reply is want, in Value's notation.
func (c *Conn) Expect(t testing.TB, line, want string) {
	t.Helper()
	if got, err := c.Do(strings.Fields(line)...); err != nil || got.String() != want {
		t.Errorf("%s: got %v (%v), want %s", line, got, err, want)
	}
}

// Buffered reports whether bytes were read from the connection but not yet received.
func (c *Conn) Buffered() bool { return c.in.Buffered() > 0 }

// Ready waits up to d, and reports whether a reply has begun or the connection has ended.
func (c *Conn) Ready(d time.Duration) bool {
	if c.SetReadDeadline(time.Now().Add(d)) != nil {
		return true
	}
	_, err := c.in.Peek(1)
	_ = c.SetReadDeadline(time.Now().Add(c.Patience)) // Receive reports a dead connection
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

// Receive reads the next reply or pushed message.
func (c *Conn) Receive() (Value, error) {
	if !c.Buffered() {
		_ = c.SetReadDeadline(time.Now().Add(c.Patience)) // the read reports a dead connection
	}
	return c.receive()
}

// ErrMalformed is wrapped by the error for bytes that are not RESP.
var ErrMalformed = errors.New("malformed reply")

func (c *Conn) receive() (Value, error) {
	line, err := c.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		start := string(line)
		line, err = c.in.ReadBytes('\n')
		line = append([]byte(start), line...)
	}
	if err != nil {
		return Value{}, err
	}
	if len(line) < 3 || line[len(line)-2] != '\r' {
		return Value{}, fmt.Errorf("%w: %.80q", ErrMalformed, line)
	}
	kind, text := Kind(line[0]), line[1:len(line)-2]
	switch {
	case strings.IndexByte("+-:_,#(", line[0]) >= 0:
		return Value{Kind: kind, Text: string(text)}, nil
	case string(line) == "$-1\r\n":
		return Value{Kind: NilBulk}, nil
	case string(line) == "*-1\r\n":
		return Value{Kind: NilArray}, nil
	}
	n, err := strconv.Atoi(string(text))
	switch {
	case err != nil || n < 0:
	case kind.IsAggregate():
		return c.receiveElems(kind, n)
	case kind == Bulk, kind == BulkError, kind == Verbatim:
		return c.receiveBytes(kind, n)
	}
	return Value{}, fmt.Errorf("%w: %.80q", ErrMalformed, line)
}

func (c *Conn) receiveBytes(kind Kind, n int) (Value, error) {
	var b []byte
	if n+2 <= c.in.Buffered() { // neither call can fail, and b stays valid until the next read
		b, _ = c.in.Peek(n + 2)
		_, _ = c.in.Discard(n + 2)
	} else {
		b = make([]byte, n+2)
		if _, err := io.ReadFull(c.in, b); err != nil {
			return Value{}, err
		}
	}
	if string(b[n:]) != "\r\n" {
		return Value{}, fmt.Errorf("%w: string %.80q is not %d bytes long", ErrMalformed, b, n)
	}
	return Value{Kind: kind, Text: string(b[:n])}, nil
}

func (c *Conn) receiveElems(kind Kind, n int) (Value, error) {
	switch kind {
	case Map:
		n *= 2
	case Attribute:
		n = 2*n + 1
	}
	v := Value{Kind: kind, Elems: make([]Value, 0, min(n, 16<<10))}
	for range n {
		e, err := c.receive()
		if err != nil {
			return v, err
		}
		v.Elems = append(v.Elems, e)
	}
	return v, nil
}
