package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// An exitStatus is that of the command that was run, to be passed on with nothing printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// runCommand runs a command with more variables in its environment, and passes on signals and its exit status.
func runCommand(command, env []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), env...)

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, passedSignals...)
	if err := cmd.Start(); err != nil {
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
