package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/understudy-db/understudy/server"
)

// standalone does what redis-server does with its arguments.
func standalone(args []string) error {
	f := flags{rest: args}
	exitWithStdin := f.exitWithStdin()
	if f.err != nil {
		return f.err
	}
	var input bytes.Buffer
	program, err := server.ParseArgs(f.rest, io.TeeReader(os.Stdin, &input))
	if err != nil {
		return err
	}
	supervised := program.Supervised && os.Getenv(notifySocket) != ""
	if program.Daemonize && !supervised && !isDaemon() {
		if exitWithStdin {
			return errors.New("--exit-with-stdin cannot be used with daemonize: add --daemonize no")
		}
		return daemonize(args, &input)
	}
	return serve(program, supervised, endOfStdin(exitWithStdin))
}

// serve runs the server until a signal or a client shuts it down, or orphaned is closed.
func serve(program server.Program, supervised bool, orphaned <-chan struct{}) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE) // losing the terminal or the log's reader loses no data

	s, err := server.Start(program.Option, program.Tuning(memoryReturner(), spareProcessor))
	if err != nil {
		return err
	}
	tls, err := offerTrust(s)
	if err != nil {
		s.Close()
		return err
	}
	defer tls.remove()
	if program.PortAuto {
		fmt.Println("Listening on", s.Addr())
	}
	if program.TLSPortAuto {
		fmt.Println("Listening for TLS on", s.TLSAddr())
	}
	fmt.Print(tls.advice())
	if isDaemon() {
		if err := detach(); err != nil {
			s.Close()
			return err
		}
	}
	if supervised {
		notify("READY=1\nSTATUS=Ready to accept connections")
		defer notify("STOPPING=1")
	}

	// Shutting down waits for a running script, and so has a goroutine of its own.
	var outcome chan error
	for {
		select {
		case <-s.Done():
			return nil
		case <-orphaned:
			s.Close() // even if it cannot save, since nobody is left to try again
			return s.Err()
		case sig := <-signals:
			if outcome == nil {
				outcome = make(chan error, 1)
				go func(outcome chan<- error) { outcome <- s.Shutdown(sig) }(outcome)
			} else if sig == os.Interrupt {
				return errors.New("interrupted again: exiting without waiting for the save")
			}
		case err := <-outcome:
			if err != nil {
				outcome = nil // the log says why, and another signal may try again
			}
		}
	}
}

// notifySocket is the variable in which systemd says where it listens.
const notifySocket = "NOTIFY_SOCKET"

func notify(state string) {
	conn, err := net.Dial("unixgram", os.Getenv(notifySocket))
	if err == nil {
		_, err = io.WriteString(conn, state)
		_ = conn.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, errorPrefix+"telling systemd:", err)
	}
}
