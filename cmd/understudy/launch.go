package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/understudy-db/understudy/server"
)

// launchHelp ends the help of each subcommand.
const launchHelp = `
To see what happened:
  --trace FILE            at the end, write a page to open in a browser, with the
                          last 100,000 commands or as many as --test-log says

For programs that start it:
  --print-env yes         in place of a command: once the servers are ready, print
                          the variables as NAME=value lines, and then an empty line
  --exit-with-stdin yes   end when standard input is closed
`

// A launch is the command line of a subcommand, all of which start servers in this process.
// The subcommand takes its own flags, starts its servers with options, and hands them to serve.
type launch struct {
	flags
	command       []string // what follows "--", or nil
	printEnv      bool
	exitWithStdin bool
	traceFile     string
}

// newLaunch takes the flags that every subcommand has.
func newLaunch(args []string) *launch {
	l := &launch{flags: flags{rest: args}}
	if i := slices.Index(args, "--"); i >= 0 {
		if l.rest, l.command = args[:i], args[i+1:]; len(l.command) == 0 {
			l.failf("there is no command after --")
		}
	}
	l.printEnv, l.exitWithStdin = l.yes("--print-env"), l.flags.exitWithStdin()
	if l.command != nil && (l.printEnv || l.exitWithStdin) {
		l.failf("--print-env and --exit-with-stdin cannot be used with a command")
	}
	l.takeTrace()
	return l
}

// throwaway reports whether the servers are for one command or launcher, which is told where they are.
func (l *launch) throwaway() bool { return l.command != nil || l.printEnv }

// options gives the directives, with servers beginning at a well-known port unless they are throwaway.
// It comes after the subcommand has taken its flags, and reports what was wrong with any.
func (l *launch) options(port string) ([]server.Option, error) {
	var program server.Program
	switch {
	case l.err != nil:
	case l.throwaway():
		program, l.err = server.ParseThrowawayArgs(l.rest, os.Stdin)
	default:
		program, l.err = server.ParseGroupArgs(port, l.rest, os.Stdin)
	}
	if l.err == nil && program.Warning != "" {
		fmt.Fprintln(os.Stderr, errorPrefix+program.Warning)
	}
	return []server.Option{program.Option}, l.err
}

// serve runs the servers until the launch is over. A command or launcher is given the first one's
// address, and extra, as variables. A person is given the report. trace gives the page of them all.
func (l *launch) serve(servers []*server.Server, trace func() []byte, extra []string, report string) error {
	host, port, err := net.SplitHostPort(servers[0].Addr())
	if err != nil {
		return err
	}
	tls, err := offerTrust(servers[0])
	if err != nil {
		closeAll(servers)
		return err
	}
	defer tls.remove()
	env := slices.Concat([]string{"REDIS_URL=" + servers[0].URL(), "REDIS_HOST=" + host, "REDIS_PORT=" + port}, extra, tls.env())
	writeTrace, err := l.openTrace()
	if err != nil {
		return err
	}
	switch {
	case l.command != nil:
		err = runCommand(l.command, env)
	case l.printEnv:
		err = l.wait(servers, strings.Join(env, "\n")+"\n\n")
	default:
		err = l.wait(servers, report+tls.advice()+"Ready to accept connections\n")
	}
	if l.throwaway() {
		reportUnsupported(servers)
	}
	traced := writeTrace(trace)
	saved := closeAll(servers)
	reportUnusedFaults(servers) // once they have closed, so as to have those of spawned servers too
	if (!saved || !traced) && err == nil {
		return exitStatus(1)
	}
	return err
}

// wait prints a greeting, and returns when a signal comes, standard input ends or clients have shut all the servers down.
// One that cannot save at a signal carries on, as a lone server does, and another signal tries again.
func (l *launch) wait(servers []*server.Server, greeting string) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	fmt.Print(greeting)
	orphaned := endOfStdin(l.exitWithStdin)
	for len(servers) > 0 {
		select {
		case <-orphaned:
			return nil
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

// closeAll reports whether every server stored its data as its settings ask.
func closeAll(servers []*server.Server) (saved bool) {
	saved = true
	for _, s := range slices.Backward(servers) {
		if s.Close(); s.Err() != nil {
			fmt.Fprintln(os.Stderr, errorPrefix+"the data was not saved:", s.Err())
			saved = false
		}
	}
	return saved
}

func reportUnsupported(servers []*server.Server) {
	var names []string
	for _, s := range servers {
		names = append(names, s.Unsupported()...)
	}
	if slices.Sort(names); len(names) > 0 {
		fmt.Fprintln(os.Stderr, errorPrefix+"clients sent commands that this server does not have:", strings.Join(slices.Compact(names), ", "))
	}
}

func reportUnusedFaults(servers []*server.Server) {
	for _, s := range servers {
		for _, fault := range s.UnusedFaults() {
			fmt.Fprintln(os.Stderr, errorPrefix+"this fault never struck, so it tested nothing:", fault)
		}
	}
}
