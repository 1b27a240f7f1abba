package main

import (
	"fmt"
	"strings"

	"github.com/understudy-db/understudy/server"
)

const clusterHelp = `Usage: understudy cluster [redis.conf] [--option value ...] [-- command [argument ...]]

Starts a cluster in this process, on port 6379 and those after it, or from --port.
With a command, the nodes have free ports and nothing on disk, and end with it. It finds
them through REDIS_CLUSTER_NODES, and the first through REDIS_URL, REDIS_HOST and REDIS_PORT.

Options, besides any directive of redis.conf, which applies to every node:
  --shards N              how many primaries share the slots; by default 3
  --replicas N            how many replicas each has; by default none

Examples:
  understudy cluster --port 7000 --replicas 1
  understudy cluster -- npm test
`

func clusterSubcommand(l *launch) error {
	shards, replicas := l.count("--shards", 3), l.count("--replicas", 0)
	options, err := l.options("6379")
	if err != nil {
		return err
	}
	c, err := server.StartCluster(shards, replicas, options...)
	if err != nil {
		return err
	}
	defer c.Close()
	addrs := c.Addrs()
	var report strings.Builder
	for i, addr := range addrs {
		role := "replica"
		if i < shards {
			role = "primary"
		}
		fmt.Fprintf(&report, "Listening on %s: %s of shard %d\n", addr, role, i%shards)
	}
	return l.serve(c.Nodes(), c.Trace, []string{"REDIS_CLUSTER_NODES=" + strings.Join(addrs, ",")}, report.String())
}
