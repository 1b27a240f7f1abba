package main

import (
	"fmt"
	"slices"
)

const mainHelp = `Understudy is an in-memory server that Redis clients cannot tell from Redis 8.8.

Usage: understudy [redis.conf] [--directive value ...] [-]
       understudy run ... -- command    a server for one command
       understudy cluster ...           a cluster in one process
       understudy sentinel ...          a Sentinel set-up in one process
       understudy help [subcommand]
       understudy --version

Any directive of redis.conf can be an option, and overrides the file.
A "-" reads more directives from standard input.
Options in the environment variable REDIS_ARGS come before the command line's.

Examples:
  understudy                            127.0.0.1:6379, saving to dump.rdb
  understudy --port auto --save ''      a free port, which it prints, and no saving
  understudy /etc/redis/redis.conf --loglevel verbose
  understudy run -- npm test            a server for one command, at $REDIS_URL
  echo 'maxmemory 128mb' | understudy -

Options of its own:
  --port auto                           bind any free port
  --tls-port auto                       the same for TLS, with a made certificate unless one is given
  --seed N                              repeat random choices and orders
  --shuffle yes                         scramble every order that Redis does not promise
  --redis-version 7.2                   act as an older release, from 6.2 on
  --modules none|json,bloom,...         have only these of Redis's modules
  --enable-test-command yes|local|no    who may send TEST; by default, local clients
  --memory-budget SIZE                  the memory to count on; by default, all there is
  --lua-memory-limit SIZE               the most that scripts may allocate
  --exit-with-stdin yes                 end when standard input is closed
`

const controlsHelp = `
Any client can move the clock, reset the data and inject faults: send TEST HELP.
`

// asksForHelp reports whether our own arguments, those before any "--", have a request for help.
func asksForHelp(args []string) bool {
	if i := slices.Index(args, "--"); i >= 0 {
		args = args[:i]
	}
	return slices.Contains(args, "--help") || len(args) > 0 && (args[0] == "-h" || args[0] == "help")
}

// printHelp teaches the subcommand that has the name, or without a name the program.
func printHelp(name string) error {
	text := mainHelp
	if sub, ok := findSubcommand(name); ok {
		text = sub.help + launchHelp
	} else if name != "" {
		return fmt.Errorf("there is no subcommand %q; 'understudy help' lists them", name)
	}
	_, err := fmt.Print(text, controlsHelp)
	return err
}
