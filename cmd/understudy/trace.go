package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// takeTrace takes --trace, which turns the log on unless the command line sees to that.
func (l *launch) takeTrace() {
	file, given := l.text("--trace", "a file")
	if given && file == "" {
		l.failf("--trace needs a file")
	}
	if l.traceFile = file; given && !slices.Contains(l.rest, "--test-log") {
		l.rest = append(slices.Clip(l.rest), "--test-log", "100000")
	}
}

// openTrace makes the file of --trace, if that is given, so that a bad path is found before the tests run and not after.
// The function that it returns writes a page to it, and reports whether all went well.
func (l *launch) openTrace() (write func(page func() []byte) bool, err error) {
	if l.traceFile == "" {
		return func(func() []byte) bool { return true }, nil
	}
	file, err := os.OpenFile(l.traceFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("--trace: %w", err)
	}
	return func(page func() []byte) bool {
		_, err := file.Write(page())
		if err = errors.Join(err, file.Close()); err != nil {
			fmt.Fprintln(os.Stderr, errorPrefix+"the trace was not written:", err)
			return false
		}
		fmt.Fprintln(os.Stderr, errorPrefix+"the trace is in", l.traceFile)
		return true
	}, nil
}
