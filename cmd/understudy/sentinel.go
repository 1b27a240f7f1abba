package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/server"
)

// understudy sentinel [--replicas n] [--master-name name] [--directive value ...] [-- command [argument ...]]
func sentinelSubcommand(args []string) error {
	flags, command, err := splitCommand(args)
	replicas, badReplicas := takeCount(&flags, "--replicas", 1)
	if err := errors.Join(err, badReplicas); err != nil {
		return err
	}
	var naming []server.Option
	if i := slices.Index(flags, "--master-name"); i >= 0 && i == len(flags)-1 {
		return errors.New("--master-name needs a name")
	} else if i >= 0 {
		naming, flags = append(naming, server.MasterName(flags[i+1])), slices.Concat(flags[:i], flags[i+2:])
	}
	s, err := server.StartSentinel(replicas, append(groupOptions(flags, command, "26379"), naming...)...)
	if err != nil {
		return err
	}
	defer s.Close()
	if command != nil {
		return runBeside(command, []string{"REDIS_SENTINEL_MASTER=" + s.Name()}, s.Nodes()...)
	}
	report := fmt.Sprintf("Listening on %s: sentinel of %s\nListening on %s: primary\n", s.Addr(), s.Name(), s.Primary().Addr())
	for _, replica := range s.Replicas() {
		report += fmt.Sprintf("Listening on %s: replica\n", replica.Addr())
	}
	return serveGroup(s.Nodes(), report)
}
