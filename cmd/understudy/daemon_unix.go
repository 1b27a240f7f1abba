//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Go cannot fork, so the program starts itself again with this variable set. The
// daemon's standard error is a pipe to its parent until it has started: it sends
// its error, or else ready. So the parent's exit status says whether the server is up.
const (
	daemonVariable = "UNDERSTUDY_DAEMON"
	ready          = "ready"
)

func isDaemon() bool { return os.Getenv(daemonVariable) != "" }

// daemonize starts the daemon, and returns once that accepts connections or has failed.
func daemonize(args []string, stdin io.Reader) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	daemon := exec.Command(self, args...)
	daemon.Args[0] = os.Args[0]
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	daemon.Stdin, daemon.Stdout = stdin, os.Stdout
	pipe, err := daemon.StderrPipe()
	if err != nil {
		return err
	}
	if err := daemon.Start(); err != nil {
		return err
	}
	report, err := io.ReadAll(pipe)
	if err != nil || string(report) == ready {
		return err
	}
	if err := daemon.Wait(); len(report) == 0 {
		return err
	}
	return errors.New(strings.TrimPrefix(strings.TrimSpace(string(report)), errorPrefix))
}

// detach tells the parent that the server is up, and lets go of the parent's output.
func detach() error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, _ = os.Stderr.WriteString(ready) // a parent that has gone needs no news
	return errors.Join(unix.Dup2(int(null.Fd()), unix.Stdout), unix.Dup2(int(null.Fd()), unix.Stderr), null.Close())
}
