package engine

import (
	"cmp"
	"encoding/binary"
	"strings"
	"sync"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// The flags that only the engine reads.
const (
	// Quick commands take constant time, and are timed in groups; spec.Fast implies it.
	Quick spec.Flags = spec.FirstEngineFlag << iota
	// Long commands may call Yield or Sleep.
	Long
	// Immediate commands run inside MULTI instead of being queued.
	Immediate
	// Commits marks EXEC.
	Commits
	// WhileSubscribed commands are allowed to a RESP2 subscriber.
	WhileSubscribed
	// Unmutes marks the commands that answer if they turn replies back on.
	Unmutes
	// External commands dial, listen, choose files or end the process. No fuzzer draws their arguments.
	External
	// Secret commands may hold a password. If one fails, perhaps before its handler could Redact, no argument is shown.
	Secret
	// Own commands are Understudy's, not Redis's.
	Own
)

// A Command is the one row that declares a command.
type Command struct {
	Name    string
	Arity   int // the number of arguments with the name; negative for "at least"
	Flags   spec.Flags
	ACL     spec.Category // beyond the family's and those that follow from Flags
	Keys    spec.Keys
	Since   spec.Version
	Widened spec.Version // before this release, a negative Arity was the exact number
	Tips    string
	Syntax  string // see spec.ParseSyntax
	Summary string
	Run     func(*Call) error
	// Refine, if set, gives the flags that depend on the arguments, as a script's do.
	Refine      func(*Call) spec.Flags
	Subcommands []Command

	// NewTable fills these in, and completes ACL.
	ID       int
	FullName string // "config|get"
	Group    string
	Parent   *Command

	head, letters uint64        // the name's first eight bytes, and the case bit of each that is a letter
	span          keyspace.Span // of the keys that are read ahead
	ordinary      bool          // it has no subcommands, and a stock server serves it
}

// A Family is the commands of one subject.
type Family struct {
	Group    string // as COMMAND DOCS names it
	ACL      spec.Category
	Commands []Command
	// Setup, if set, runs for each new engine, and must cost next to nothing.
	Setup func(*Engine)
}

const maxCommands = 1024

// A Table is every command. It never changes, so all servers share one.
type Table struct {
	// All is indexed by ID, with each subcommand after its parent.
	All []*Command

	byName [maxCommands]*Command
	facts  func() []acl.Command // by ID
	setups []func(*Engine)
}

// NewTable takes over the families' rows, which saves a new process from copying them.
// Rows of one name in several families pool their subcommands.
func NewTable(families ...Family) *Table {
	t := &Table{All: make([]*Command, 0, maxCommands/2)}
	top := make([]*Command, 0, maxCommands/2)
	for _, family := range families {
		if family.Setup != nil {
			t.setups = append(t.setups, family.Setup)
		}
		for i := range family.Commands {
			row := &family.Commands[i]
			row.complete(family, row.Name)
			if slot := t.slotOf([]byte(row.Name)); *slot != nil {
				(*slot).Subcommands = append((*slot).Subcommands, row.Subcommands...)
			} else {
				*slot, top = row, append(top, row)
			}
		}
	}
	for _, row := range top {
		row.ID, t.All = len(t.All), append(t.All, row)
		row.ordinary = row.Subcommands == nil && row.Flags&spec.OnlySentinel == 0
		for i := range row.Subcommands {
			sub := &row.Subcommands[i]
			sub.Parent, sub.ID, t.All = row, len(t.All), append(t.All, sub)
		}
	}
	t.facts = sync.OnceValue(t.gatherFacts)
	return t
}

func (cmd *Command) complete(family Family, fullName string) {
	cmd.FullName, cmd.Group = fullName, family.Group
	cmd.head = headOf([]byte(cmd.Name))
	cmd.letters = cmd.head & (cmd.head >> 1) & caseBits // among the bytes of names, only lower-case letters have both bits
	if cmd.Subcommands == nil {
		cmd.ACL |= family.ACL
	}
	cmd.ACL = cmd.ACL.With(cmd.Flags)
	if cmd.Flags&spec.Fast != 0 {
		cmd.Flags |= Quick
	}
	if keys := cmd.Keys; keys.HasKeys() && keys[0].Search == spec.ByRange && keys[0].Keyword == "" {
		if cmd.span = (keyspace.Span{First: keys[0].Index, Last: keys[0].Last, Step: keys[0].Step}); cmd.span.Last >= 0 {
			cmd.span.Last += cmd.span.First
		}
	}
	for i := range cmd.Subcommands {
		cmd.Subcommands[i].complete(family, fullName+"|"+cmd.Subcommands[i].Name)
	}
}

// headOf is the first eight bytes of a name, padded with zeros.
func headOf(name []byte) (head uint64) {
	if cap(name) >= 8 {
		return binary.LittleEndian.Uint64(name[:8]) & (1<<(8*min(len(name), 8)) - 1)
	}
	for i, b := range name {
		head |= uint64(b) << (8 * i)
	}
	return head
}

const caseBits = 0x2020202020202020

// slotOf returns where a name is in the index, or would go.
func (t *Table) slotOf(name []byte) **Command {
	head := headOf(name)
	for i := (head | caseBits + uint64(len(name))) * 0x9e3779b97f4a7c15 >> 54; ; i++ {
		slot := &t.byName[i%uint64(len(t.byName))]
		if cmd := *slot; cmd == nil || head|cmd.letters == cmd.head && len(name) == len(cmd.Name) && (len(name) <= 8 || EqualFold(name[8:], cmd.Name[8:])) {
			return slot
		}
	}
}

// named returns the row of a name, or nil.
func (t *Table) named(name []byte) *Command { return *t.slotOf(name) }

// EqualFold reports whether an argument is the given ASCII word, in any letter case.
func EqualFold[S string | []byte](arg S, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i := range len(word) {
		if a, w := arg[i], word[i]; a != w && (a^w != 0x20 || (w|0x20)-'a' > 'z'-'a') {
			return false
		}
	}
	return true
}

// Find returns the row of a name such as "get" or "config|get", or nil. It needs no lock.
func (t *Table) Find(fullName string) *Command {
	name, sub, nested := strings.Cut(fullName, "|")
	cmd := t.named([]byte(name))
	if cmd == nil || !nested {
		return cmd
	}
	return cmd.Subcommand([]byte(sub))
}

// For descends from cmd, which may be nil, to the subcommand that a request names. It is nil if there is no such one.
func (cmd *Command) For(args [][]byte) *Command {
	if cmd == nil || cmd.Subcommands == nil || len(args) < 2 {
		return cmd
	}
	return cmd.Subcommand(args[1])
}

// Subcommand returns the subcommand of that name, or nil.
func (cmd *Command) Subcommand(name []byte) *Command {
	for i := range cmd.Subcommands {
		if EqualFold(name, cmd.Subcommands[i].Name) {
			return &cmd.Subcommands[i]
		}
	}
	return nil
}

// Accepts reports whether n arguments, counting the name, fit the arity.
func (cmd *Command) Accepts(n int) bool { return n == cmd.Arity || cmd.Arity < 0 && n >= -cmd.Arity }

// Arity is cmd's in the release that this server stands in for.
func (e *Engine) Arity(cmd *Command) int {
	if e.Predates(cmd.Widened) {
		return -cmd.Arity
	}
	return cmd.Arity
}

// Lookup returns the command that this server's clients reach by name, or nil.
func (e *Engine) Lookup(name []byte) *Command {
	cmd := e.Commands.named(name)
	if e.aliases != nil {
		if alias, ok := e.aliases[strings.ToLower(string(name))]; ok {
			cmd = alias
		}
	}
	if cmd == nil || !e.Serves(cmd) {
		return nil
	}
	return cmd
}

// Serves reports whether cmd exists in the version and the mode that this server stands in for.
func (e *Engine) Serves(cmd *Command) bool {
	if e.Predates(cmd.Since) {
		return false
	}
	if e.Sentinel {
		return cmd.Flags&(spec.Sentinel|spec.OnlySentinel|Own) != 0
	}
	return cmd.Flags&spec.OnlySentinel == 0
}

// Predates reports whether the release that this server stands in for came before v.
func (e *Engine) Predates(v spec.Version) bool { return e.version != 0 && e.version < v }

// Alias makes a name mean cmd, or nothing if cmd is nil.
func (e *Engine) Alias(name string, cmd *Command) {
	if e.aliases == nil {
		e.aliases = map[string]*Command{}
	}
	e.aliases[strings.ToLower(name)], e.stock = cmd, false
}

func (cmd *Command) writes() bool { return cmd.Flags&spec.Write != 0 }

// Version is the Redis release that this server reports.
func (e *Engine) Version() spec.Version { return cmp.Or(e.version, spec.Latest) }

// Mode is "standalone", "cluster" or "sentinel".
func (e *Engine) Mode() string {
	switch {
	case e.Sentinel:
		return "sentinel"
	case e.Config.ClusterEnabled:
		return "cluster"
	}
	return "standalone"
}
