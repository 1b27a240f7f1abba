package engine

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// The flags that only the engine reads.
const (
	// Quick commands take constant time, and are timed in groups; spec.Fast implies it.
	Quick spec.Flags = spec.FirstEngineFlag << iota
	// Long commands may call Yield, Sleep or Outside.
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
	// Obeyed commands are read-only to clients, but rearrange a value, so a replica takes them from its primary.
	Obeyed
	// Own commands are Understudy's, not Redis's.
	Own
)

// A Command is the one row that declares a command.
type Command struct {
	Name       string
	Arity      int // the number of arguments with the name; negative for "at least"
	Flags      spec.Flags
	ACL        spec.Category // beyond the family's and those that follow from Flags
	Keys       spec.Keys
	Member     int8 // the argument that names a member or field of the key, to be prefetched; negative counts from the end
	MemberStep int8 // from that argument to the next such one, if there may be more
	Since      spec.Version
	Widened    spec.Version // before this release, a negative Arity was the exact number
	Tips       string
	Syntax     string // see spec.ParseSyntax
	Summary    string
	Run        func(*Call) error
	// Refine, if set, gives the flags that depend on the arguments, as a script's do.
	Refine      func(*Call) spec.Flags
	Subcommands []Command

	// NewTable fills these in, and completes ACL.
	ID       int
	FullName string // "config|get"
	Group    string
	Parent   *Command
	Module   *config.Module // nil in the core

	head, letters uint64        // the name's first eight bytes, and the case bit of each that is a letter
	span          keyspace.Span // of the keys that are prefetched
	ordinary      bool          // it has no subcommands, and a stock server serves it
}

const maxCommands = 1024

// A Table is what some modules declare: every command, and the rest. It never changes, so servers share one.
type Table struct {
	// Types are the types of value that keys may hold, apart from strings.
	Types []*persistence.Codec
	// All is indexed by ID, with each subcommand after its parent. It has the rows of absent modules too.
	All        []*Command
	Categories spec.Categories
	Settings   config.Table
	States     []State

	byName  [maxCommands]*Command
	setups  []func(*Engine)
	modules []Module
	bundled []*config.Module
	adapted bool // for an older release
}

// NewTable takes over the modules' rows, which saves a new process from copying them.
// Rows of one name in several families pool their subcommands.
func NewTable(modules ...Module) *Table {
	t := &Table{All: make([]*Command, 0, maxCommands)}
	t.add(modules)
	return t
}

// With returns a table that has more modules. Their rows must have names of their own.
func (t *Table) With(modules ...Module) *Table {
	more := *t
	more.All, more.modules = slices.Clip(t.All), slices.Clip(t.modules)
	more.add(modules)
	return &more
}

func (t *Table) add(modules []Module) {
	t.modules = append(t.modules, modules...)
	t.gather()
	settings := make([]config.Addition, len(t.modules))
	for i, module := range t.modules {
		settings[i] = config.Addition{Module: module.Bundled, Settings: module.Settings}
	}
	t.Settings = config.NewTable(settings)
	top := make([]*Command, 0, maxCommands/2)
	for _, module := range modules {
		t.Categories = t.Categories.With(module.Categories)
		for _, codec := range module.Types {
			if _, expires := codec.Type.New().(datatypes.FieldExpirer); expires && module.ExpireFields == nil {
				panic("engine: the module of type " + codec.Type.Name + " needs ExpireFields")
			}
		}
		for _, family := range module.Families {
			top = t.addFamily(module.Bundled, family, top)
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
}

// gather collects what the modules have, apart from rows, categories and settings.
func (t *Table) gather() {
	t.Types, t.States, t.setups, t.bundled = nil, nil, nil, nil
	for _, module := range t.modules {
		t.Types = append(t.Types, module.Types...)
		t.States = append(t.States, module.States...)
		if module.Bundled != nil {
			t.bundled = append(t.bundled, module.Bundled)
		}
		for _, family := range module.Families {
			if family.Setup != nil {
				t.setups = append(t.setups, family.Setup)
			}
		}
	}
}

// sameType reports whether Redis takes two types for one, as it does all those of modules.
func (t *Table) sameType(a, b *datatypes.Type) bool {
	bundled := func(of *datatypes.Type) bool {
		return of != nil && of != datatypes.String && t.moduleOf(of).Bundled != nil
	}
	return a == b || bundled(a) && bundled(b)
}

// moduleOf returns the module that registered a type.
func (t *Table) moduleOf(of *datatypes.Type) *Module {
	i := slices.IndexFunc(t.modules, func(m Module) bool {
		return slices.ContainsFunc(m.Types, func(c *persistence.Codec) bool { return c.Type == of })
	})
	return &t.modules[i]
}

// addFamily appends to top the rows whose names are new.
func (t *Table) addFamily(module *config.Module, family Family, top []*Command) []*Command {
	if family.Category != "" {
		category, known := t.Categories.Parse(family.Category, spec.Latest)
		if !known {
			panic("engine: no module declares the ACL category " + family.Category)
		}
		family.ACL |= category
	}
	for i := range family.Commands {
		row := &family.Commands[i]
		row.complete(module, family, row.Name)
		if slot := t.slotOf([]byte(row.Name)); *slot != nil {
			(*slot).Subcommands = append((*slot).Subcommands, row.Subcommands...)
		} else {
			*slot, top = row, append(top, row)
		}
	}
	return top
}

func (cmd *Command) complete(module *config.Module, family Family, fullName string) {
	cmd.Name, cmd.FullName, cmd.Group, cmd.Module = strings.ToLower(cmd.Name), fullName, family.Group, module
	cmd.head = headOf([]byte(cmd.Name))
	cmd.letters = cmd.head & (cmd.head >> 1) & caseBits // among the bytes of names, only lower-case letters have both bits
	// In the core a container has no categories, and in a module its subcommands have none.
	if module == nil && cmd.Subcommands == nil || module != nil && !strings.Contains(fullName, "|") {
		cmd.ACL |= family.ACL
	}
	if module != nil {
		cmd.Flags |= spec.Module
	} else {
		cmd.ACL = cmd.ACL.With(cmd.Flags)
	}
	if cmd.Flags&spec.Fast != 0 {
		cmd.Flags |= Quick
	}
	if keys := cmd.Keys; keys.HasKeys() && keys[0].Search == spec.ByRange && keys[0].Keyword == "" {
		if cmd.span = (keyspace.Span{First: keys[0].Index, Last: keys[0].Last, Step: keys[0].Step, Member: cmd.Member, MemberStep: cmd.MemberStep}); cmd.span.Last >= 0 {
			cmd.span.Last += cmd.span.First
		}
	}
	for i := range cmd.Subcommands {
		cmd.Subcommands[i].complete(module, family, fullName+"|"+cmd.Subcommands[i].Name)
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

func (cmd *Command) writes() bool { return cmd.Flags&spec.Write != 0 }
