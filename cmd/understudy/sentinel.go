package main

import (
	"fmt"

	"github.com/understudy-db/understudy/server"
)

const sentinelHelp = `Usage: understudy sentinel [redis.conf] [--option value ...] [-- command [argument ...]]

Starts a sentinel, a primary and its replicas in this process, on port 26379 and those after it,
or from --port. With a command, they have free ports and nothing on disk, and end with it. It finds
the sentinel through REDIS_URL, REDIS_HOST and REDIS_PORT, and the name in REDIS_SENTINEL_MASTER.

Options, besides any directive of redis.conf, which applies to every node:
  --replicas N            how many replicas the primary has; by default 1
  --master-name NAME      the name that clients ask for; by default mymaster

Examples:
  understudy sentinel --replicas 2
  understudy sentinel -- pytest
`

func sentinelSubcommand(l *launch) error {
	replicas := l.count("--replicas", 1)
	name, named := l.text("--master-name", "a name")
	options, err := l.options("26379")
	if err != nil {
		return err
	}
	if named {
		options = append(options, server.MasterName(name))
	}
	s, err := server.StartSentinel(replicas, options...)
	if err != nil {
		return err
	}
	defer s.Close()
	report := fmt.Sprintf("Listening on %s: sentinel of %s\nListening on %s: primary\n", s.Addr(), s.Name(), s.Primary().Addr())
	for _, replica := range s.Replicas() {
		report += fmt.Sprintf("Listening on %s: replica\n", replica.Addr())
	}
	return l.serve(s.Nodes(), []string{"REDIS_SENTINEL_MASTER=" + s.Name()}, report)
}
