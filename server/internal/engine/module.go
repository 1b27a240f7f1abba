package engine

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// A Module is all that one part of Redis adds to a server. The core's parts are modules too.
type Module struct {
	// Bundled is set for one that Redis loads as a module, which a server may lack. As in Redis, its rows get the
	// module flag and only the ACL categories that they declare, and their names may have capitals.
	Bundled *config.Module
	// Types registers each type of value, with the codec that files and DUMP use for it.
	Types    []*persistence.Codec
	Families []Family
	// Categories are ACL categories beyond Redis's own, which families name.
	Categories []string
	// Settings, if set, is called once, when they are first needed.
	Settings func() []config.Parameter
	// States are what the module keeps outside keys.
	States []State
	// ExpireFields, for a module whose values have fields with deadlines, removes those before cutoff and counts them.
	// It must be set if any of Types is a datatypes.FieldExpirer.
	ExpireFields func(c *Call, entry *keyspace.Entry, cutoff int64) int
	// Info, if set, gives a bundled module's sections of INFO.
	Info func(*Call) []InfoSection
	// Placed, for a module whose values know their own key or others, follows a command that has put one at a new key.
	Placed func(c *Call, key []byte, how Placement)
	// Adapt, if set, changes a copy of every module's rows, for servers that stand in for an older release.
	Adapt func(v spec.Version, rows []*Command)
}

// An InfoSection is a title and its lines, each a name, a colon and a value. INFO puts the module's name before titles and lines.
type InfoSection struct {
	Title string
	Lines []string
}

// InfoOf returns the sections of a bundled module that the table has.
func (t *Table) InfoOf(c *Call, m *config.Module) []InfoSection {
	for _, module := range t.modules {
		if module.Bundled == m && module.Info != nil {
			return module.Info(c)
		}
	}
	return nil
}

// A Placement is the way in which a value came to a key.
type Placement uint8

// The placements.
const (
	Renamed Placement = iota
	Copied
	Restored
)

// Placed tells the module of the value of type t that is now at key how it came there. Changed or Moved follows.
func (c *Call) Placed(t *datatypes.Type, key []byte, how Placement) {
	if t != datatypes.String {
		if placed := c.Engine.Commands.moduleOf(t).Placed; placed != nil {
			placed(c, key, how)
		}
	}
}

// A Family is the commands of one subject.
type Family struct {
	Group    string // as COMMAND DOCS names it
	ACL      spec.Category
	Category string // one of its module's Categories, or ""
	Commands []Command
	// Setup, if set, runs for each new engine, and must cost next to nothing.
	Setup func(*Engine)
}
