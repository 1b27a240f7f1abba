// Understudy is an in-memory server that Redis clients cannot tell from Redis 8.8.
// It takes redis-server's arguments, files and signals.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/understudy-db/understudy/server"
	_ "github.com/understudy-db/understudy/server/search"
)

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

// A subcommand has its flags and help in a file of its own.
type subcommand struct {
	help string
	main func(*launch) error
}

func findSubcommand(name string) (subcommand, bool) {
	switch name {
	case "run":
		return subcommand{runHelp, runSubcommand}, true
	case "cluster":
		return subcommand{clusterHelp, clusterSubcommand}, true
	case "sentinel":
		return subcommand{sentinelHelp, sentinelSubcommand}, true
	}
	return subcommand{}, false
}

func run(args []string) error {
	if len(args) == 0 {
		return standalone(args)
	}
	sub, isSubcommand := findSubcommand(args[0])
	switch {
	case isSubcommand && asksForHelp(args[1:]):
		return printHelp(args[0])
	case isSubcommand:
		return sub.main(newLaunch(args[1:]))
	case args[0] == "help" && len(args) > 1 && !asksForHelp(args[1:]):
		return printHelp(args[1])
	case asksForHelp(args):
		return printHelp("")
	case args[0] == "-v" || args[0] == "--version":
		_, err := fmt.Println(server.Version())
		return err
	}
	return standalone(args)
}
