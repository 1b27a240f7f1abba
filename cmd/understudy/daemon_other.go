//go:build !unix

package main

import (
	"errors"
	"io"
)

var errNoDaemons = errors.New("daemonize is not supported on this system: pass --daemonize no")

func isDaemon() bool { return false }

func daemonize([]string, io.Reader) error { return errNoDaemons }

func detach() error { return errNoDaemons }
