package main

import (
	"fmt"
	"strings"

	"github.com/understudy-db/understudy/server"
)

const sentinelHelp = `Usage: understudy sentinel [redis.conf] [--option value ...] [-- command [argument ...]]

Starts sentinels, a primary and its replicas in this process. The first sentinel has port 26379, or
--port; then come the primary, the replicas and the other sentinels. With a command, they have free
ports and nothing on disk, and end with it. It finds the first sentinel through REDIS_URL, REDIS_HOST
and REDIS_PORT, all of them in REDIS_SENTINELS (host:port,...), and the name in REDIS_SENTINEL_MASTER.

Options, besides any directive of redis.conf, which applies to every node:
  --replicas N            how many replicas the primary has; by default 1
  --master-name NAME      the name that clients ask for; by default mymaster
  --sentinels N           how many sentinels there are; by default 3
  --sentinel-password PW  the sentinels' own password, or "" for none; by default the nodes'

Examples:
  understudy sentinel --replicas 2
  understudy sentinel -- pytest
`

func sentinelSubcommand(l *launch) error {
	replicas := l.count("--replicas", 1)
	name, named := l.text("--master-name", "a name")
	sentinels := l.count("--sentinels", 3)
	password, apart := l.text("--sentinel-password", "a password")
	options, err := l.options("26379")
	if err != nil {
		return err
	}
	options = append(options, server.Sentinels(sentinels))
	if named {
		options = append(options, server.MasterName(name))
	}
	if apart {
		options = append(options, server.SentinelPassword(password))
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
	for _, addr := range s.Addrs()[1:] {
		report += fmt.Sprintf("Listening on %s: sentinel of %s\n", addr, s.Name())
	}
	return l.serve(s.Nodes(), s.Trace, []string{"REDIS_SENTINEL_MASTER=" + s.Name(), "REDIS_SENTINELS=" + strings.Join(s.Addrs(), ",")}, report)
}
