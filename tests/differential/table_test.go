package differential

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A command is one row of the command table, or a subcommand's row.
type command struct {
	name   string // "get", "client|id"
	family string
	since  string
	flags  []string
	params []param
	tokens []string // every keyword in params
}

// A param is a node of a command's argument grammar.
type param struct {
	name, kind, token, since         string
	optional, multiple, tokenRepeats bool
	children                         []param
}

// undrawn commands would wreck the conversation itself. Episodes use MULTI and EXEC in
// their own way, and transcripts cover the rest. Redis 8.8 does not answer a failed AUTH
// in the middle of a pipeline. MIGRATE dials out: it is the one row marked External that
// is no admin command, as a test beside the table checks.
var undrawn = []string{"multi", "exec", "discard", "quit", "lolwut", "auth", "client|reply", "script|debug", "migrate"}

// aboutUser are the only admin commands that are drawn, always for one user whom nobody logs in as.
var aboutUser = []string{"acl|setuser", "acl|getuser", "acl|dryrun"}

const drawnUser = "u"

// moduleOfCommand is filled by readTable.
var moduleOfCommand = map[string]*module{}

// readTable returns the commands that ours declares and that may be given drawn arguments.
func readTable(t *testing.T, ours, redis *wire.Conn, loaded []string) []*command {
	declared := ours.Must(t, "COMMAND", "LIST").Strings()
	var table []*command
	var add func(docs wire.Value)
	add = func(docs wire.Value) {
		for pair := range slices.Chunk(docs.Elems, 2) {
			name, doc := pair[0].Text, pair[1]
			if subcommands := doc.Get("subcommands"); len(subcommands.Elems) > 0 {
				add(subcommands)
				continue
			}
			c := &command{name: strings.ToLower(name), family: doc.Get("group").Text, since: doc.Get("since").Text}
			if c.family == "module" {
				m := moduleNamed(doc.Get("module").Text)
				if m == nil || !slices.Contains(loaded, m.name) { // Redis always has its vector sets
					continue
				}
				c.family, moduleOfCommand[c.name] = m.name, m
			}
			c.flags = redis.Must(t, "COMMAND", "INFO", name).Elems[0].Elems[2].Strings()
			c.params = c.readParams(doc.Get("arguments"))
			safe := !c.has("admin") || slices.Contains(aboutUser, c.name)
			if slices.Contains(declared, name) && safe && !slices.Contains(undrawn, c.name) && !avoided(c.family, loaded) {
				table = append(table, c)
			}
		}
	}
	add(redis.Must(t, "COMMAND", "DOCS"))
	slices.SortFunc(table, func(a, b *command) int { return cmp.Compare(a.name, b.name) })
	return table
}

func (c *command) readParams(list wire.Value) (params []param) {
	for _, doc := range list.Elems {
		flags := doc.Get("flags").Strings()
		p := param{
			name: doc.Get("name").Text, kind: doc.Get("type").Text, token: doc.Get("token").Text, since: doc.Get("since").Text,
			optional: slices.Contains(flags, "optional"), multiple: slices.Contains(flags, "multiple"),
			tokenRepeats: slices.Contains(flags, "multiple_token"), children: c.readParams(doc.Get("arguments")),
		}
		if p.token != "" {
			c.tokens = append(c.tokens, p.token)
		}
		params = append(params, p)
	}
	return params
}

func (c *command) has(flag string) bool { return slices.Contains(c.flags, flag) }

func (c *command) blocks() bool { return c.has("blocking") || strings.HasPrefix(c.name, "wait") }

// listens reports whether the command makes its connection hear pushed messages.
func (c *command) listens() bool {
	return strings.HasSuffix(c.name, "subscribe") || strings.HasPrefix(c.name, "client|tracking") ||
		c.name == "client|caching" || c.name == "client|getredir"
}

// A call is a command with its arguments, the command's own words included.
type call struct {
	name string
	args []string
}

func (c *command) with(args []string) call {
	return call{c.name, append(strings.Split(strings.ToUpper(c.name), "|"), args...)}
}

func fixed(args ...string) call { return call{strings.ToLower(args[0]), args} }
