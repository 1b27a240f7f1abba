package main

import (
	"io"
	"os"
	"slices"
)

// exitWithStdin takes the option that ties the program's life to a pipe, which closes however its other holder ends.
func (f *flags) exitWithStdin() bool {
	on := f.yes("--exit-with-stdin")
	if on && slices.Contains(f.rest, "-") {
		f.failf("--exit-with-stdin cannot be used with -, which reads standard input to its end")
	}
	return on
}

// endOfStdin returns a channel that is closed when standard input is, or never if it is not to be watched.
func endOfStdin(watch bool) <-chan struct{} {
	if !watch {
		return nil
	}
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error is an end too
		close(ended)
	}()
	return ended
}
