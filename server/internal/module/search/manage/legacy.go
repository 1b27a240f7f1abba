package manage

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/resp"
)

var hashes = engine.Type[*hash.Hash]{Type: hash.Type}

// addOptions are FT.ADD's arguments after the key. Its byte strings are nil if they were not given.
type addOptions struct {
	score                        float64
	spelledScore                 []byte
	replace, partial, noCreate   bool
	language, payload, condition []byte
	pairs                        [][]byte
}

func parseAdd(args words.Cursor) (o addOptions, err error) {
	o.spelledScore = args[0]
	if o.score, err = args.Float(); err != nil {
		return o, failure.AddArgs.Error("Could not parse document score")
	} else if o.score < 0 || o.score > 1 {
		return o, failure.AddArgs.Error("Score must be between 0 and 1")
	}
	value := func(option string, into *[]byte) bool {
		if !args.Flag(option) {
			return false
		}
		if *into, err = args.Bytes(); err != nil {
			err = failure.AddArgs.Errorf("Parsing error for document option %s: %v", option, err)
		}
		return true
	}
	for err == nil && !args.Flag("FIELDS") {
		switch {
		case !args.More():
			err = failure.AddArgs.Error("No field list found")
		case args.Flag("REPLACE"):
			o.replace = true
		case args.Flag("PARTIAL"):
			o.partial = true
		case args.Flag("NOCREATE"):
			o.noCreate = true
		case value("LANGUAGE", &o.language), value("PAYLOAD", &o.payload), value("IF", &o.condition):
		default:
			err = failure.AddArgs.Errorf("Unknown keyword `%s` provided", words.CString(args[0]))
		}
	}
	if err != nil {
		return o, err
	}
	if o.pairs = slices.Clip(args); len(args)%2 != 0 {
		return o, failure.AddArgs.Error("Fields must be specified in FIELD VALUE pairs")
	}
	if language, known := text.ParseLanguage(string(o.language)); o.language != nil && !known {
		return o, failure.AddArgs.Error("Unsupported language")
	} else if language.Lacking() {
		return o, schema.LackingLanguage(language)
	}
	return o, nil
}

// FT.ADD index key score [REPLACE] [PARTIAL] [NOCREATE] [LANGUAGE language] [PAYLOAD payload] [IF condition] FIELDS field value ...
func add(c *call) error {
	if c.Args.Len() < 3 {
		return c.ArityError()
	}
	name, key := c.Args.Bytes(), c.Args.Key()
	o, err := parseAdd(c.Args.Rest())
	if err != nil {
		return err
	}
	ix, err := catalog.FindDefinition(c, name)
	if err != nil {
		return err
	}
	old, err := hashes.Look(c, key, engine.Quietly)
	switch {
	case err != nil:
		return failure.Error("SEARCH_REDIS_KEY_TYPE_BAD Invalid Redis key")
	case old == nil && o.noCreate:
		return failure.DocNotFound.Error("Document does not exist")
	case old != nil && !o.replace:
		return failure.DocumentExists.Error("Document already exists")
	case old != nil && o.condition != nil:
		if holds, err := evaluate(c, ix.Schema, key, old, string(o.condition)); err != nil {
			return err
		} else if !holds {
			return c.Reply.Status("NOADD")
		}
	}
	if old != nil && !o.partial {
		catalog.Delete(c, key)
	}
	return writeHash(c, key, o.withMetadata(ix))
}

// evaluate reports whether FT.ADD's condition is true of a hash.
func evaluate(c *call, s *schema.Schema, key []byte, h *hash.Hash, condition string) (bool, error) {
	e, err := expr.Parse(condition)
	if err != nil {
		return false, err
	}
	r, _ := document.NewReader(&schema.Schema{Fields: s.Fields}) // with no filter, it cannot fail
	r.Open(key, h, c.Cutoff(), nil)
	var row []expr.Value
	err = e.Bind(func(name string) (int, error) {
		f, v := s.Field(name), r.Property(name)
		if f == nil && name != expr.MatchedTerms {
			return 0, failure.PropNotFound.Errorf("Property not loaded nor in pipeline: `%s`", name)
		}
		if n, ok := v.ToNumber(); ok && f != nil && f.Type == schema.Numeric {
			v = expr.Number(n)
		}
		row = append(row, v)
		return len(row) - 1, nil
	})
	if err != nil {
		return false, err
	}
	v, err := new(expr.Run).Eval(e, row)
	if err != nil && strings.HasPrefix(err.Error(), string(failure.ValueNotFound)) {
		return false, nil
	}
	return v.Truth(), err
}

// withMetadata returns the fields to write. The score, language and payload go in fields of fixed names, which the schema takes up unless it has its own.
func (o *addOptions) withMetadata(ix *catalog.Index) [][]byte {
	pairs, s := o.pairs, ix.Schema
	put := func(field *string, name string, value []byte) {
		if *field == "" {
			*field = name
			ix.Redefined()
		}
		pairs = append(pairs, []byte(name), value)
	}
	if o.score != 1 || o.partial {
		put(&s.ScoreField, "__score", o.spelledScore)
	}
	if o.language != nil {
		put(&s.LanguageField, "__language", o.language)
	}
	if o.payload != nil {
		put(&s.PayloadField, "__payload", o.payload)
	}
	return pairs
}

func writeHash(c *call, key []byte, pairs [][]byte) error {
	if len(pairs) == 0 {
		return c.Reply.OK()
	}
	h, err := hashes.Create(c, key)
	if err != nil {
		return err
	}
	h.Reserve(c.Env, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		pubsub.Subkey(c, pairs[i])
		h.Set(c.Env, pairs[i], pairs[i+1])
	}
	c.Propagate("HSET").Bytes(key).All(pairs)
	c.Changed(key, engine.Event{Class: config.EventHash, Name: "hset"}.Times(len(pairs)/2))
	return c.Reply.OK()
}

// FT.DEL index key [DD]
func del(c *call) error {
	if n := c.Args.Len(); n < 2 || n > 3 {
		return c.ArityError()
	}
	if _, err := catalog.FindDefinition(c, c.Args.Bytes()); err != nil {
		return err
	}
	return c.Reply.Flag(catalog.Delete(c, c.Args.Key()))
}

// FT.GET index key
func get(c *call) error {
	if c.Args.Len() != 2 {
		return c.ArityError()
	}
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	return replyDocument(c, ix, c.Args.Key())
}

// FT.MGET index key [key ...]
func mget(c *call) error {
	if c.Args.Len() < 2 {
		return c.ArityError()
	}
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	for c.Reply.Array(c.Args.Len()); err == nil && c.Args.More(); {
		err = replyDocument(c, ix, c.Args.Key())
	}
	return err
}

// replyDocument writes a hash's fields without those of its score, language and payload.
func replyDocument(c *call, ix *catalog.Index, key []byte) error {
	if ix.Data.Lookup(key) == 0 {
		return c.Reply.Null()
	}
	var entry keyspace.Entry
	if catalog.UseKey(c, &entry, key); entry.Type() != hash.Type { // a JSON document has no fields to show
		return c.Reply.Array(0)
	}
	h := entry.Value().(*hash.Hash)
	s, start, n := ix.Schema, c.Reply.Mark(), 0
	for field, value := range h.All() {
		deadline, expires := h.Deadline(field)
		if expires && deadline < c.Cutoff() || s.Hides(string(field)) {
			continue
		}
		c.Reply.Bulk(field)
		c.Reply.BulkOrNull(value, len(value) > 0)
		n += 2
	}
	return c.Reply.Enclose(start, (*resp.Writer).Array, n)
}
