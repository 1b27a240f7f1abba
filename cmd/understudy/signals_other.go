//go:build !unix

package main

import (
	"os"
	"syscall"
)

// On Windows, SIGTERM is the closing of the console. Catching it leaves some seconds to save the data.
var passedSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// reachedGroup reports whether the command has had a signal already. Both go to every process of the console.
func reachedGroup(os.Signal) bool { return true }
