// Package logging writes the server's log in the shape of Redis's, so that
// whatever waits for or parses those lines keeps working.
package logging

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"
)

// Level says how much a message matters.
type Level uint8

// The levels of the loglevel directive, least important first.
const (
	Debug Level = iota
	Verbose
	Notice
	Warning
	Nothing
)

// levelMarks holds the character that stands for each level in a line.
const levelMarks = ".-*#"

// Role is the letter after the process ID in each line.
type Role byte

// The roles that a server logs under.
const (
	Master  Role = 'M'
	Replica Role = 'S'
)

// A Logger writes one line for each message. It is safe for concurrent use,
// and a nil Logger discards everything.
type Logger struct {
	mu    sync.Mutex
	out   io.Writer
	level Level
	role  Role
}

// New returns a Logger that writes messages of at least the given level to out.
func New(out io.Writer, level Level) *Logger {
	return &Logger{out: out, level: level, role: Master}
}

// Open returns a Logger that appends to the file at path. It needs no closing.
func Open(path string, level Level) (*Logger, error) {
	if _, err := logFile(path).Write(nil); err != nil {
		return nil, fmt.Errorf("can't open the log file: %w", err)
	}
	return New(logFile(path), level), nil
}

// A logFile is opened anew for each write, so that log rotation needs no signal.
type logFile string

func (path logFile) Write(line []byte) (int, error) {
	f, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return 0, err
	}
	n, err := f.Write(line)
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	return n, err
}

// SetLevel changes the least level that is written.
func (l *Logger) SetLevel(level Level) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.level = level
}

// SetRole changes the role that later lines show.
func (l *Logger) SetRole(role Role) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.role = role
}

// Verbosef logs at level Verbose.
func (l *Logger) Verbosef(format string, args ...any) { l.Logf(Verbose, format, args...) }

// Noticef logs at level Notice.
func (l *Logger) Noticef(format string, args ...any) { l.Logf(Notice, format, args...) }

// Warningf logs at level Warning.
func (l *Logger) Warningf(format string, args ...any) { l.Logf(Warning, format, args...) }

// Logf logs a message as exactly one line: whatever in it is not printable is
// escaped, so text from a client can neither forge a line nor steer a terminal.
func (l *Logger) Logf(level Level, format string, args ...any) {
	if l == nil || level >= Nothing {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if level < l.level {
		return
	}
	line := fmt.Appendf(nil, "%d:%c %s %c ", os.Getpid(), l.role, time.Now().Format("02 Jan 2006 15:04:05.000"), levelMarks[level])
	line = appendPrintable(line, fmt.Sprintf(format, args...))
	_, _ = l.out.Write(append(line, '\n')) // there is nowhere left to report a failing log
}

func appendPrintable(dst []byte, text string) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r != utf8.RuneError && strconv.IsPrint(r) {
			dst = append(dst, text[:size]...)
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			dst = append(dst, quoted[1:len(quoted)-1]...)
		}
		text = text[size:]
	}
	return dst
}
