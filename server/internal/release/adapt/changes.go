package adapt

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// These are the changes that rules are made of; reply.go has those that reshape a reply.

// had gives a row flags that it has since lost.
func had(flags spec.Flags) change { return func(row *engine.Command) { row.Flags |= flags } }

// lacked takes away flags that a row has since gained.
func lacked(flags spec.Flags) change { return func(row *engine.Command) { row.Flags &^= flags } }

// inCategories moves a row into some ACL categories and out of others.
func inCategories(in, out spec.Category) change {
	return func(row *engine.Command) { row.ACL = row.ACL&^out | in }
}

// hadArity is for a row that took other numbers of arguments, and that Widened cannot describe.
func hadArity(arity int) change { return func(row *engine.Command) { row.Arity = arity } }

// around has f run a row's handler, or not. A primary or an AOF, which may be of any release, gets the handler itself.
func around(f func(c *call, run handler) error) change {
	return func(row *engine.Command) {
		run := row.Run
		if run == nil { // a container
			return
		}
		row.Run = func(c *call) error {
			if c.Client.Flags&engine.MustObey != 0 {
				return run(c)
			}
			return f(c, run)
		}
	}
}

// spells has a row write doubles in another way.
func spells(spell func([]byte, float64) []byte) change {
	return around(func(c *call, run handler) error {
		w, usual := c.Reply, c.Reply.Spell
		defer func() { w.Spell = usual }()
		w.Spell = spell
		return run(c)
	})
}

// peek looks a key up, without counting a use of it or a miss.
func peek(c *call, key []byte) *keyspace.Entry {
	e := new(keyspace.Entry)
	c.Find(e, key, engine.Quietly)
	return e
}

// intArg is the argument at an index, if it is there and an integer.
func intArg(c *call, index int) (int64, bool) {
	if index >= len(c.Args.All()) {
		return 0, false
	}
	return datatypes.ParseInt(c.Args.All()[index])
}
