package control

import (
	"fmt"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// The bounds of the log.
const (
	DefaultLogLimit = 10_000
	MaxLogLimit     = 1_000_000
	maxEntryBytes   = 4096
	maxEntryArgs    = 256
)

// An Entry is one request, in the order in which they ran or were refused.
type Entry struct {
	Client int64
	Name   string // the client's
	DB     int
	Script bool
	Args   []string // without passwords, and cut short past 4 KB
	Error  string
}

// A Log keeps the latest requests of ordinary clients, TEST aside.
type Log struct {
	engine   *engine.Engine
	limit    int
	entries  []Entry
	scripted int // entries at the end that a script still running has made
}

// Record keeps so many requests from now on; 0 stops, and keeps what there is.
func (l *Log) Record(limit int) {
	hooks := &l.engine.Hooks
	if l.entries = l.Entries(); limit == 0 {
		engine.UnsetHook(&hooks.Ran, "log")
		engine.UnsetHook(&hooks.Refused, "log")
	} else {
		engine.SetHook(&hooks.Ran, "log", l.add)
		engine.SetHook(&hooks.Refused, "log", l.add)
	}
	l.limit = limit
}

// Clear forgets the entries.
func (l *Log) Clear() { l.entries, l.scripted = nil, 0 }

// Entries are the requests kept, oldest first. The caller must not change them.
func (l *Log) Entries() []Entry {
	if l.limit == 0 {
		return l.entries
	}
	return l.entries[max(0, len(l.entries)-l.limit):]
}

func (l *Log) add(c *engine.Call, err error) {
	if c.Client.Flags&engine.Hidden != 0 || c.Origin&engine.Retry != 0 || c.Command != nil && c.Command.Flags&engine.Own != 0 {
		return
	}
	entry := Entry{Client: c.Client.ID, Name: c.Client.Name, DB: c.Index, Script: c.Origin&engine.InScript != 0, Args: abridge(c.Shown())}
	if err != nil {
		entry.Error = engine.ErrorText(err)
		if c.Command != nil && c.Command.Flags&engine.Secret != 0 {
			entry.Error, _, _ = strings.Cut(entry.Error, " ") // the rest may quote an argument
		}
		entry.Error = strings.Clone(entry.Error[:min(len(entry.Error), maxEntryBytes)])
	}
	if len(l.entries) >= 2*l.limit {
		l.entries = slices.Clone(l.Entries())
	}
	// A script is reported after its commands, and belongs before them.
	at := len(l.entries)
	if entry.Script {
		l.scripted++
	} else if c.Engine.Script.Busy() == nil {
		at, l.scripted = max(0, at-l.scripted), 0
	}
	l.entries = slices.Insert(l.entries, at, entry)
}

func abridge(args [][]byte) []string {
	words, room := make([]string, 0, min(len(args), maxEntryArgs+1)), maxEntryBytes
	for i, arg := range args {
		if i == maxEntryArgs || room <= 0 {
			return append(words, fmt.Sprintf("... (%d more arguments)", len(args)-i))
		}
		word := string(arg[:min(len(arg), room)])
		if len(arg) > room {
			word += fmt.Sprintf("... (%d more bytes)", len(arg)-room)
		}
		words, room = append(words, word), room-len(arg)
	}
	return words
}
