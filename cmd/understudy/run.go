package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/understudy-db/understudy/server"
)

// An exitStatus is that of the command that was run, to be passed on with nothing printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// splitCommand parts our flags from the command after "--", which is nil if there is no "--".
func splitCommand(args []string) (flags, command []string, err error) {
	i := slices.Index(args, "--")
	switch {
	case i < 0:
		return args, nil, nil
	case i == len(args)-1:
		return nil, nil, errors.New("there is no command after --")
	}
	return args[:i], args[i+1:], nil
}

// understudy run [--directive value ...] -- command [argument ...]
func runSubcommand(args []string) error {
	flags, command, err := splitCommand(args)
	if err != nil || command == nil {
		return errors.New("usage: understudy run [--directive value ...] -- command [argument ...]")
	}
	s, err := server.Start(server.Args(flags...))
	if err != nil {
		return err
	}
	defer s.Close()
	return runBeside(command, nil, s)
}

// runBeside runs a command that finds the first of the servers through its environment, which also has
// extra. The servers live in this process, so however it ends, none outlives it.
func runBeside(command, extra []string, servers ...*server.Server) error {
	host, port, err := net.SplitHostPort(servers[0].Addr())
	if err != nil {
		return err
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = slices.Concat(os.Environ(), []string{"REDIS_URL=" + servers[0].URL(), "REDIS_HOST=" + host, "REDIS_PORT=" + port}, extra)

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
	err = cmd.Wait()
	reportUnsupported(servers)
	saved := closeAll(servers)
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitStatus(128 + int(status.Signal()))
	} else if code := cmd.ProcessState.ExitCode(); code > 0 {
		return exitStatus(code)
	} else if !saved {
		return exitStatus(1)
	}
	return err
}

// closeAll reports whether every server stored its data as its settings ask.
func closeAll(servers []*server.Server) (saved bool) {
	saved = true
	for _, s := range slices.Backward(servers) {
		if s.Close(); s.Err() != nil {
			fmt.Fprintln(os.Stderr, errorPrefix+"the data was not saved:", s.Err())
			saved = false
		}
	}
	return saved
}

func reportUnsupported(servers []*server.Server) {
	var names []string
	for _, s := range servers {
		names = append(names, s.Unsupported()...)
	}
	if slices.Sort(names); len(names) > 0 {
		fmt.Fprintln(os.Stderr, errorPrefix+"clients sent commands that this server does not have:", strings.Join(slices.Compact(names), ", "))
	}
}
