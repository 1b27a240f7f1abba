// Understudy is an in-memory server that Redis clients cannot tell from Redis 8.8.
// It takes redis-server's arguments, files and signals.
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
	_ "github.com/understudy-db/understudy/server/search"
)

const usage = `Understudy is an in-memory server that Redis clients cannot tell from Redis 8.8.

Usage: understudy [redis.conf] [--directive value ...] [-]
       understudy run [--directive value ...] -- command [argument ...]
       understudy sentinel [--replicas 1] [--master-name mymaster] [--directive value ...] [-- command ...]
       understudy cluster [--shards 3] [--replicas 0] [--directive value ...] [-- command ...]
       understudy --version | --help

Any directive of redis.conf can be an option, and overrides the file.
A "-" reads more directives from standard input.
Options in the environment variable REDIS_ARGS come before the command line's.

Examples:
  understudy                            127.0.0.1:6379, saving to dump.rdb
  understudy --port auto --save ''      a free port, which it prints, and no saving
  understudy /etc/redis/redis.conf --loglevel verbose
  understudy run -- npm test            a server for one command, at $REDIS_URL
  echo 'maxmemory 128mb' | understudy -

Directives of its own:
  --port auto                           bind any free port
  --seed N                              repeat random choices and orders
  --shuffle yes                         scramble every order that Redis does not promise
  --redis-version 6.2|7.0|7.2|7.4|8.0   refuse what that version lacks
  --enable-test-command yes|local|no    who may send TEST; by default, local clients
  --memory-budget SIZE                  the memory to count on; by default, all there is
  --lua-memory-limit SIZE               the most that scripts may allocate
`

const errorPrefix = "understudy: "

func main() {
	tuneCollector()
	err := run(os.Args[1:])
	if status := exitStatus(0); errors.As(err, &status) {
		os.Exit(int(status))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, errorPrefix+err.Error())
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 0 {
		switch args[0] {
		case "run":
			return runSubcommand(args[1:])
		case "sentinel":
			return sentinelSubcommand(args[1:])
		case "cluster":
			return clusterSubcommand(args[1:])
		case "-v", "--version":
			_, err := fmt.Println(server.Version())
			return err
		case "-h", "--help":
			_, err := fmt.Print(usage)
			return err
		}
	}
	var input bytes.Buffer
	program, err := server.ParseArgs(args, io.TeeReader(os.Stdin, &input))
	if err != nil {
		return err
	}
	supervised := program.Supervised && os.Getenv(notifySocket) != ""
	if program.Daemonize && !supervised && !isDaemon() {
		return daemonize(args, &input)
	}
	return serve(program, supervised)
}

// serve runs the server until a signal or a client shuts it down.
func serve(program server.Program, supervised bool) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE) // losing the terminal or the log's reader loses no data

	s, err := server.Start(program.Option, program.Tuning(memoryReturner(), spareProcessor))
	if err != nil {
		return err
	}
	if program.PortAuto {
		fmt.Println("Listening on", s.Addr())
	}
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
