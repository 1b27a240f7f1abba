package handler

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// Help is the HELP of every command that has subcommands, written from their rows.
func Help(c *call) error {
	parent := c.Command.Parent
	lines := []string{strings.ToUpper(parent.Name) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:"}
	for i := range parent.Subcommands {
		sub := &parent.Subcommands[i]
		args, err := spec.ParseSyntax(sub.Syntax)
		if err != nil {
			return err
		}
		if c.Engine.Served.Serves(sub) {
			lines = append(lines, strings.TrimSpace(strings.ToUpper(sub.Name)+" "+spec.Usage(spec.AsOf(args, c.Engine.Served.Version()))), "    "+sub.Summary)
		}
	}
	return ReplyLines(c, lines)
}
