package main

import (
	"errors"

	"github.com/understudy-db/understudy/server"
)

const runHelp = `Usage: understudy run [redis.conf] [--directive value ...] -- command [argument ...]

Runs a command beside a server of its own, on a free port and with nothing on disk.
The command finds it through REDIS_URL, REDIS_HOST and REDIS_PORT. Signals and the
exit status are passed on, and the server ends with the command. A file's port and
its saving are passed over; --port and --dir on the command line are obeyed.

Examples:
  understudy run -- npm test
  understudy run --redis-version 7.2 --requirepass secret -- pytest
`

func runSubcommand(l *launch) error {
	options, err := l.options("auto")
	if err != nil {
		return err
	}
	if !l.throwaway() {
		return errors.New("run needs a command after --, as in: understudy run -- npm test")
	}
	s, err := server.Start(options...)
	if err != nil {
		return err
	}
	defer s.Close()
	return l.serve([]*server.Server{s}, s.Trace, nil, "")
}
