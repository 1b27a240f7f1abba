package persistence

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

// errTorn is what a crash in the middle of a write leaves behind.
var errTorn = errors.New("the file ends in the middle of a command or transaction")

// A syntaxError is text that is not a command.
type syntaxError string

func (e syntaxError) Error() string { return string(e) }

// A commandReader reads the commands of an append-only file. It holds a
// transaction back until its EXEC, so that a torn one leaves no trace.
type commandReader struct {
	src    *bufio.Reader
	offset int64 // of the next byte of src
	whole  int64 // where the last whole command or transaction ended

	text []byte // the arguments of the held commands
	ends []int  // where each argument ends in text
	held []heldCommand
	args [][]byte
}

type heldCommand struct {
	offset int64
	args   int
}

// run passes each command, but for MULTI and EXEC, to apply.
func (r *commandReader) run(apply func(args [][]byte) error) error {
	inTransaction := false
	r.whole = r.offset
	for {
		start, mark := r.offset, len(r.text)
		n, err := r.command()
		if errors.Is(err, io.EOF) {
			if err = errTorn; r.offset == r.whole {
				return nil
			}
		}
		if err != nil {
			return &FormatError{start, err}
		}
		opens := n == 1 && bytes.EqualFold(r.text[mark:], []byte("multi"))
		if opens || n == 1 && bytes.EqualFold(r.text[mark:], []byte("exec")) {
			if opens == inTransaction {
				return &FormatError{start, syntaxError("MULTI and EXEC do not pair up")}
			}
			inTransaction = opens
			r.text, r.ends = r.text[:mark], r.ends[:len(r.ends)-1]
		} else if n > 0 {
			r.held = append(r.held, heldCommand{start, n})
		}
		if !inTransaction {
			if err := r.release(apply); err != nil {
				return err
			}
		}
	}
}

func (r *commandReader) release(apply func(args [][]byte) error) error {
	ends, from := r.ends, 0
	for _, c := range r.held {
		r.args = r.args[:0]
		for _, end := range ends[:c.args] {
			r.args, from = append(r.args, r.text[from:end:end]), end
		}
		ends = ends[c.args:]
		if err := apply(r.args); err != nil {
			return &FormatError{c.offset, err}
		}
	}
	r.text, r.ends, r.held, r.whole = r.text[:0], r.ends[:0], r.held[:0], r.offset
	return nil
}

// command reads one command into text and counts its arguments. An annotation has none.
func (r *commandReader) command() (int, error) {
	if head, _ := r.src.Peek(1); len(head) == 1 && head[0] == '#' {
		_, err := r.line()
		return 0, err
	}
	n, err := r.header('*')
	if err == nil && n == 0 {
		err = syntaxError("a command has no name")
	}
	for i := 0; i < n && err == nil; i++ {
		err = r.argument()
	}
	return n, err
}

func (r *commandReader) line() ([]byte, error) {
	line, err := r.src.ReadSlice('\n')
	r.offset += int64(len(line))
	if errors.Is(err, bufio.ErrBufferFull) {
		err = syntaxError("a line is too long")
	}
	return line, err
}

func (r *commandReader) header(mark byte) (int, error) {
	line, err := r.line()
	if len(line) > 0 && line[0] != mark {
		return 0, syntaxError(fmt.Sprintf("expected %q, found %q", mark, line[0]))
	}
	if err != nil {
		return 0, err
	}
	digits, ended := bytes.CutSuffix(line[1:], []byte("\r\n"))
	n, ok := datatypes.ParseInt(digits)
	if !ended || !ok || n < 0 || n > maxString-2 {
		return 0, syntaxError(fmt.Sprintf("%.24q is not a length", line[1:]))
	}
	return int(n), nil
}

func (r *commandReader) argument() error {
	size, err := r.header('$')
	for left := size + 2; left > 0 && err == nil; {
		var part []byte
		part, err = r.src.Peek(min(left, r.src.Size()))
		if len(part) > cap(r.text)-len(r.text) {
			r.text = slices.Grow(r.text, len(r.text)+len(part))
		}
		r.text = append(r.text, part...)
		_, _ = r.src.Discard(len(part)) // they are buffered
		r.offset += int64(len(part))
		left -= len(part)
	}
	if err != nil {
		return err
	}
	var ended bool
	if r.text, ended = bytes.CutSuffix(r.text, []byte("\r\n")); !ended {
		return syntaxError("an argument does not end where its length says")
	}
	r.ends = append(r.ends, len(r.text))
	return nil
}
