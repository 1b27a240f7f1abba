package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"

	"github.com/understudy-db/understudy/server"
)

// takeCount removes an option that is no directive, and its number, from the flags.
func takeCount(flags *[]string, name string, otherwise int) (int, error) {
	i := slices.Index(*flags, name)
	if i < 0 {
		return otherwise, nil
	}
	if i+1 < len(*flags) {
		if n, err := strconv.Atoi((*flags)[i+1]); err == nil {
			*flags = slices.Concat((*flags)[:i], (*flags)[i+2:])
			return takeCount(flags, name, n)
		}
	}
	return 0, fmt.Errorf("%s needs a number", name)
}

// groupOptions begins a group at a well-known port, or if it serves one command at free ones.
func groupOptions(flags, command []string, port string) []server.Option {
	if command != nil {
		port = "auto"
	}
	return []server.Option{server.Config("port", port), server.Args(flags...)}
}

// serveGroup prints a report, and runs the servers until a signal comes or clients have shut them all down.
// One that cannot save carries on, as a lone server does, and another signal tries again.
func serveGroup(servers []*server.Server, report string) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	fmt.Print(report, "Ready to accept connections\n")
	for len(servers) > 0 {
		select {
		case <-servers[0].Done():
			servers = servers[1:]
		case sig := <-signals:
			signal.Stop(signals) // another one ends the process without waiting for the saves
			var err error
			for _, s := range servers {
				err = errors.Join(err, s.Shutdown(sig))
			}
			if err == nil {
				return nil
			}
			signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
			fmt.Fprintln(os.Stderr, errorPrefix+"the nodes that cannot save are still running:", err)
		}
	}
	return nil
}
