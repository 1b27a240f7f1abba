//go:build unix

package main

import (
	"errors"
	"syscall"
)

// startFile starts a program's file. One that the system cannot run, such as a script with no #! line, is left to the shell.
func (c *command) startFile(path string) error {
	err := c.start(path, c.args, nil)
	if errors.Is(err, syscall.ENOEXEC) {
		return c.start("/bin/sh", append([]string{"sh", "-c", `exec "$0" "$@"`, path}, c.args[1:]...), nil)
	}
	return err
}
