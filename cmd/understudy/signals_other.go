//go:build !unix

package main

import "os"

var passedSignals = []os.Signal{os.Interrupt}

// reachedGroup reports whether the command has had a signal already. Ctrl-C goes to every process of the console.
func reachedGroup(os.Signal) bool { return true }
