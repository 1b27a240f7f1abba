package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/understudy-db/understudy/server"
)

// understudy cluster [--shards n] [--replicas n] [--directive value ...] [-- command [argument ...]]
func clusterSubcommand(args []string) error {
	flags, command, err := splitCommand(args)
	shards, badShards := takeCount(&flags, "--shards", 3)
	replicas, badReplicas := takeCount(&flags, "--replicas", 0)
	if err := errors.Join(err, badShards, badReplicas); err != nil {
		return err
	}
	c, err := server.StartCluster(shards, replicas, groupOptions(flags, command, "6379")...)
	if err != nil {
		return err
	}
	defer c.Close()
	addrs := c.Addrs()
	if command != nil {
		return runBeside(command, []string{"REDIS_CLUSTER_NODES=" + strings.Join(addrs, ",")}, c.Nodes()...)
	}
	var report strings.Builder
	for i, addr := range addrs {
		role := "replica"
		if i < shards {
			role = "primary"
		}
		fmt.Fprintf(&report, "Listening on %s: %s of shard %d\n", addr, role, i%shards)
	}
	return serveGroup(c.Nodes(), report.String())
}
