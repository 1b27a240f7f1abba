package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

// An exitStatus is that of the command that was run, to be passed on with nothing printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// A command is what follows "--", and its process once it has started.
type command struct {
	args, env []string
	*exec.Cmd
}

// startAsShell finds and starts the command as a shell would.
func (c *command) startAsShell() error {
	path, err := exec.LookPath(c.args[0])
	if errors.Is(err, exec.ErrDot) { // PATH has a relative entry, such as ./node_modules/.bin
		err = nil
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return err
	}
	return c.startFile(path)
}

func (c *command) start(path string, args []string, attr *syscall.SysProcAttr) error {
	c.Cmd = &exec.Cmd{Path: path, Args: args, Env: c.env, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: attr}
	return c.Start()
}

// runCommand runs a command with more variables in its environment, and passes on signals and its exit status.
func runCommand(args, env []string) error {
	signals := make(chan os.Signal, 4)
	for _, sig := range passedSignals {
		if !signal.Ignored(sig) { // as under nohup; catching it would let it reach the command
			signal.Notify(signals, sig)
		}
	}
	cmd := command{args: args, env: append(os.Environ(), env...)}
	if err := cmd.startAsShell(); err != nil {
		fmt.Fprintln(os.Stderr, errorPrefix+err.Error())
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
			return exitStatus(127) // as a shell has it
		}
		return exitStatus(126)
	}
	go func() {
		for sig := range signals {
			if !reachedGroup(sig) {
				_ = cmd.Process.Signal(sig) // it fails if the command has ended
			}
		}
	}()
	err := cmd.Wait()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitStatus(128 + int(status.Signal()))
	} else if code := cmd.ProcessState.ExitCode(); code > 0 {
		return exitStatus(code)
	}
	return err
}
