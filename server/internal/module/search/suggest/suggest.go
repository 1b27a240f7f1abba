// Package suggest is the FT.SUG commands, which keep a dictionary of completions in a key of its own, apart from any index.
package suggest

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/suggestion"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var anyUse = spec.KeyAt(1, spec.RW|spec.Access|spec.Update)

// Commands are the family's rows.
var Commands = engine.Family{Group: "suggestion", Category: "search", Commands: []engine.Command{
	{Name: "FT.SUGADD", Arity: -4, Flags: spec.Write | spec.DenyOOM | engine.Quick, ACL: spec.ACLWrite, Keys: anyUse, Since: 1_00_00, Run: sugadd,
		Syntax: "key string score:float [INCR] [PAYLOAD=payload]", Summary: "Adds a completion, or changes its score."},
	{Name: "FT.SUGGET", Arity: -3, Flags: spec.ReadOnly, ACL: spec.ACLRead, Keys: anyUse, Since: 1_00_00, Run: sugget,
		Syntax: "key prefix [FUZZY] [WITHSCORES] [WITHPAYLOADS] [MAX=count:int]", Summary: "Returns the best completions of a prefix."},
	{Name: "FT.SUGDEL", Arity: -3, Flags: spec.Write, ACL: spec.ACLWrite, Keys: anyUse, Since: 1_00_00, Run: sugdel,
		Syntax: "key string", Summary: "Removes a completion."},
	{Name: "FT.SUGLEN", Arity: -2, Flags: spec.ReadOnly | engine.Quick, ACL: spec.ACLRead, Keys: anyUse, Since: 1_00_00, Run: suglen,
		Syntax: "key", Summary: "Counts the completions."},
}}

var tries = engine.Type[*suggestion.Trie]{Type: suggestion.Type}

var searches = engine.NewLocal[suggestion.Search]()

const (
	prefixLimit = 100  // FT.SUGGET takes fewer letters, and fewer than twice as many bytes
	keptMatches = 1024 // a search that found more gives its memory back
)

// FT.SUGADD key string score [INCR] [PAYLOAD payload]
func sugadd(c *engine.Call) error {
	key, s, written, args := c.Args.Key(), c.Args.Bytes(), c.Args.Bytes(), words.Cursor(c.Args.Rest())
	if len(args) > 3 {
		return c.ArityError()
	}
	var increment bool
	var payload []byte
	for args.More() {
		var err error
		switch {
		case args.Flag("INCR"):
			increment = true
		case !args.Flag("PAYLOAD"):
			return failure.Error("Unknown argument `" + string(words.CString(args[0])) + "`")
		default:
			if payload, err = args.Bytes(); err != nil {
				return failure.Error("Invalid payload: " + err.Error())
			}
		}
	}
	t, err := tries.Create(c, key)
	score, ok := number.ParseDouble(written)
	if err == nil && !ok {
		err = engine.Error("ERR invalid score")
	}
	if err != nil {
		c.SignalModified(key)
		return err
	}
	t.Add(s, float32(score), increment, payload)
	c.Changed(key, engine.Event{})
	return c.Reply.Int(t.Len())
}

// FT.SUGDEL key string
func sugdel(c *engine.Call) error {
	key, s := c.Args.Key(), c.Args.Bytes()
	if c.Args.More() {
		return c.ArityError()
	}
	t, err := tries.Edit(c, key)
	if t == nil {
		c.Dirty(1)
		c.SignalModified(key)
		return handler.ZeroUnless(c, err)
	}
	removed, event := t.Remove(s), engine.Event{}
	if t.Len() == 0 {
		var entry keyspace.Entry
		c.DB.Find(&entry, key)
		entry.Delete()
		event = engine.Deleted
		event.Class = 0 // Redis sends none
	}
	c.Changed(key, event)
	return c.Reply.Flag(removed)
}

// FT.SUGLEN key
func suglen(c *engine.Call) error {
	key := c.Args.Key()
	if c.Args.More() {
		return c.ArityError()
	}
	t, err := tries.Read(c, key)
	if t == nil {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Int(t.Len())
}

// FT.SUGGET key prefix [FUZZY] [WITHSCORES] [WITHPAYLOADS] [MAX count]
func sugget(c *engine.Call) error {
	key, prefix, args := c.Args.Key(), c.Args.Bytes(), words.Cursor(c.Args.Rest())
	if len(args) > 7 {
		return c.ArityError()
	} else if len(prefix) >= 2*prefixLimit {
		return failure.Error("Invalid query length")
	}
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	t, err := tries.Read(c, key)
	if err != nil {
		return err
	} else if t == nil {
		return c.Reply.Array(0)
	}
	var room [2 * prefixLimit]rune
	if len(suggestion.AppendLetters(room[:0], prefix)) >= prefixLimit {
		return failure.Error("Invalid query")
	}
	search := searches.Of(c.Engine)
	matches, mark, count := search.Run(t, prefix, o.fuzzy, o.most), c.Reply.Mark(), 0
	for _, m := range matches {
		_ = c.Reply.Bulk(m.Text)
		if count++; o.withScores {
			_ = c.Reply.Double(float64(m.Score))
			count++
		}
		if o.withPayloads {
			_ = c.Reply.BulkOrNull(nocopy.Bytes(m.Payload), m.Payload != "")
			count++
		}
	}
	if len(matches) > keptMatches {
		*search = suggestion.Search{}
	}
	return c.Reply.Enclose(mark, (*resp.Writer).Array, count)
}

type options struct {
	fuzzy, withScores, withPayloads bool
	most                            int
}

func parseOptions(args words.Cursor) (options, error) {
	o := options{most: 5}
	for args.More() {
		switch {
		case args.Flag("FUZZY"):
			o.fuzzy = true
		case args.Flag("WITHSCORES"):
			o.withScores = true
		case args.Flag("WITHPAYLOADS"):
			o.withPayloads = true
		case args.Flag("TRIM"), args.Flag("OPTIMIZE"): // these change no answer of Redis's
		case args.Flag("MAX"):
			most, err := args.Int(1, math.MaxUint32)
			if err != nil {
				return o, failure.ParseArgs.Errorf("MAX: %v", err)
			}
			o.most = int(min(most, math.MaxInt32))
		default:
			return o, failure.ParseArgs.Errorf("Unrecognized argument: %s", words.CString(args[0]))
		}
	}
	return o, nil
}
