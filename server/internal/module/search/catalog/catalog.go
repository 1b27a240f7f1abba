// Package catalog is one server's indexes and aliases, and keeps them in step with its keys.
//
// A definition is state, which goes wherever the keys go (state.go). What an index holds is derived from that and the
// keys of database 0. It follows each change as it happens (follow.go), and after a restore it is built on first use (index.go).
package catalog

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// ErrNoPermission refuses a user who may not read all the keys that an index covers.
const ErrNoPermission engine.Error = "NOPERM User does not have the required permissions to query the index"

// A Catalog is the indexes of one server.
type Catalog struct {
	engine  *engine.Engine
	indexes []*Index // oldest first
	names   map[string]*Index
	aliases map[string]*Index
	router  router
	rules   index.Rules
	meter   document.Meter
	shards  []*keyspace.Keyspace // during Across
}

var catalogs = engine.NewLocal[Catalog]()

// Of returns a server's catalog.
func Of(e *engine.Engine) *Catalog { return catalogs.Of(e) }

// Init is for engine.Local.
func (k *Catalog) Init(e *engine.Engine) {
	k.engine, k.names, k.aliases = e, map[string]*Index{}, map[string]*Index{}
	k.configure()
	e.Budget.Derived = k.memory
	engine.SetHook(&e.Hooks.Reconfigured, "search", k.configure)
}

func (k *Catalog) configure() {
	cfg := k.engine.Config
	k.rules = index.Rules{MinStemLen: settings.MinStemLen(cfg), MinPhoneticTermLen: settings.MinPhoneticTermLen(cfg), MultiTextSlop: settings.MultiTextSlop(cfg)}
}

// memory is about the bytes that the indexes and their cursors hold.
func (k *Catalog) memory() int {
	bytes := k.CursorMemory()
	for _, ix := range k.indexes {
		bytes += definition{ix.Schema, ix.aliases}.repeated() + ix.Schema.SynonymBytes
		if bytes += ix.Overhead() + ix.Data.RoughSize(); ix.whole != nil {
			bytes += ix.whole.Overhead() + ix.whole.Data.RoughSize()
		}
	}
	return bytes
}

// Indexes lists the indexes, oldest first. Only one that has been made Ready has its Data.
func (k *Catalog) Indexes() []*Index { return k.indexes }

// Named returns the index that has a name, or nil.
func (k *Catalog) Named(name []byte) *Index { return k.names[string(words.CString(name))] }

// Aliased returns the index that has an alias, or nil.
func (k *Catalog) Aliased(alias []byte) *Index { return k.aliases[string(words.CString(alias))] }

// Lookup returns the index that has a name or an alias, if the client may use it.
func Lookup(c *engine.Call, name []byte) (*Index, error) {
	k := Of(c.Engine)
	ix := k.Named(name)
	if ix == nil {
		ix = k.Aliased(name)
	}
	if ix == nil {
		return nil, failure.IndexNotFound.Errorf("Index not found: %s", words.CString(name))
	}
	if err := ix.permits(c); err != nil {
		return nil, err
	}
	return ix, nil
}

func (ix *Index) permits(c *engine.Call) error {
	for _, prefix := range ix.Schema.Prefixes {
		if !acl.MayReadPrefix(c, prefix) {
			return ErrNoPermission
		}
	}
	return nil
}

// Find is Lookup for a command that uses the index, which it makes Ready.
func Find(c *engine.Call, name []byte) (*Index, error) {
	ix, err := Lookup(c, name)
	if err != nil {
		return nil, err
	}
	ix.Uses++
	ix.renew(c.Now)
	return ix, ix.Ready(c)
}

// FindDefinition is Find for a command that does not read Data, and so may run although there is no memory for that.
func FindDefinition(c *engine.Call, name []byte) (*Index, error) {
	ix, err := Find(c, name)
	if err == engine.ErrOverBudget {
		err = nil
	}
	return ix, err
}

// Create adds an index under a name that none has, and gives it the keys that there are.
func (k *Catalog) Create(c *engine.Call, s *schema.Schema) error {
	ix, err := k.newIndex(s, c.Now)
	if err != nil {
		return err
	}
	ix.unscanned = !s.SkipInitialScan
	k.add(ix) // first, so that its memory counts as it grows
	if err = ix.Ready(c); c.Client.Flags&engine.MustObey != 0 {
		err = nil // a replica keeps the definition, and its queries report the lack of memory
	} else if err != nil {
		k.remove(ix)
	}
	k.rearranged()
	return err
}

func (k *Catalog) newIndex(s *schema.Schema, now int64) (*Index, error) {
	reader, err := document.NewReader(s)
	ix := &Index{Schema: s, catalog: k, reader: reader}
	ix.renew(now)
	return ix, err
}

func (k *Catalog) add(ix *Index) {
	k.indexes, k.names[ix.Schema.Name] = append(k.indexes, ix), ix
	aliases := ix.aliases
	ix.aliases = nil
	for _, alias := range aliases {
		k.SetAlias([]byte(alias), ix)
	}
	k.router.add(ix)
}

func (k *Catalog) remove(ix *Index) {
	ix.Dropped = true
	k.indexes = slices.DeleteFunc(k.indexes, func(other *Index) bool { return other == ix })
	delete(k.names, ix.Schema.Name)
	for _, alias := range ix.aliases {
		delete(k.aliases, alias)
	}
	k.router.remove(ix)
}

func (k *Catalog) clear() {
	for _, ix := range k.indexes {
		ix.Dropped = true
	}
	k.indexes, k.names, k.aliases, k.router = nil, map[string]*Index{}, map[string]*Index{}, router{round: k.router.round}
}

// rearranged follows the coming or going of indexes.
func (k *Catalog) rearranged() {
	if len(k.indexes) > 0 {
		k.engine.Observers.Add(k)
	} else {
		k.engine.Observers.Remove(k)
	}
	k.scheduleTimeouts()
}

// Drop removes an index, and with documents set, the keys that it holds. It sees to the propagation.
func (k *Catalog) Drop(c *engine.Call, ix *Index, documents bool) error {
	if documents {
		if err := ix.Ready(c); err != nil {
			return err
		}
	}
	k.remove(ix)
	k.rearranged()
	if documents {
		defer c.Use(c.Use(0))
		for _, key := range ix.Data.All() {
			Delete(c, key)
		}
	}
	c.Propagate("FT._DROPINDEXIFX").Text(ix.Schema.Name).Text("_FORCEKEEPDOCS")
	c.Dirty(1)
	return nil
}

// Delete removes a key as DEL does, and reports whether it existed.
func Delete(c *engine.Call, key []byte) bool {
	var entry keyspace.Entry
	if c.Find(&entry, key, engine.ToWrite); !entry.Delete() {
		return false
	}
	c.Propagate("DEL").Bytes(key)
	c.Changed(key, engine.Deleted)
	return true
}

// SetAlias points an alias at an index, or at none if that is nil.
func (k *Catalog) SetAlias(name []byte, ix *Index) {
	alias := string(words.CString(name))
	if old := k.aliases[alias]; old != nil {
		old.aliases = slices.DeleteFunc(old.aliases, func(other string) bool { return other == alias })
		delete(k.aliases, alias)
		old.Redefined()
	}
	if ix != nil {
		ix.aliases, k.aliases[alias] = append(ix.aliases, alias), ix
		ix.Redefined()
	}
}
