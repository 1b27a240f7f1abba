package find

import (
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/shape"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// A Runner runs one kind of query and writes its reply. args begin with the query, and pr is nil unless it is profiled.
type Runner func(c *engine.Call, ix *catalog.Index, args words.Cursor, pr *Profile) error

// Others are the parts of FT.PROFILE and FT.EXPLAIN that lie in package aggregate.
type Others struct {
	Aggregate Runner
	// Hybrid writes its own profile.
	Hybrid Runner
	// Options reads FT.AGGREGATE's arguments, which FT.EXPLAIN takes too, into options that have been Reset.
	Options func(c *engine.Call, o *Options, args words.Cursor) error
}

// Commands returns the rows of FT.SEARCH, FT.PROFILE and FT.EXPLAIN.
func Commands(others Others) engine.Family {
	return engine.Family{Group: "search", Category: "search", Commands: []engine.Command{
		{Name: "FT.SEARCH", Arity: -3, Flags: spec.ReadOnly, ACL: spec.ACLRead, Since: 1_00_00, Run: ftSearch,
			Syntax: searchSyntax, Summary: "Returns the documents that match a query."},
		{Name: "FT.PROFILE", Arity: -5, Flags: spec.ReadOnly, ACL: spec.ACLRead, Since: 2_02_00, Run: others.ftProfile,
			Syntax: "index kind [LIMITED] QUERY=query [option...]", Summary: "Runs a query, and says what each of its parts did."},
		{Name: "FT.EXPLAIN", Arity: -3, Flags: spec.ReadOnly, Since: 1_00_00, Run: others.ftExplain,
			Syntax: "index query [DIALECT=dialect:int]", Summary: "Shows how a query is understood."},
		{Name: "FT.EXPLAINCLI", Arity: -3, Flags: spec.ReadOnly, Since: 1_00_00, Run: others.ftExplainCLI,
			Syntax: "index query [DIALECT=dialect:int]", Summary: "Shows how a query is understood, as an array of lines."},
	}}
}

const searchSyntax = "index query [NOCONTENT] [VERBATIM] [WITHSCORES] [WITHPAYLOADS] [WITHSORTKEYS] [INORDER] [EXPLAINSCORE] " +
	"[SLOP=slop:int] [TIMEOUT=timeout:int] [LANGUAGE=language] [SCORER=scorer] [SORTBY=field] [DIALECT=dialect:int] [option...]"

// FT.SEARCH index query [option ...]
func ftSearch(c *engine.Call) error {
	if OutOfMemory(c) {
		return ReplyOOM(c)
	}
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	return runSearch(c, ix, c.Args.Rest(), nil)
}

// FT.PROFILE index SEARCH|AGGREGATE|HYBRID [LIMITED] QUERY query [option ...]
func (others Others) ftProfile(c *engine.Call) error {
	if slices.ContainsFunc(c.Args.All()[3:], func(arg []byte) bool { return words.Is(arg, "WITHCURSOR") }) { // even as a query, in Redis
		return failure.Error("FT.PROFILE does not support cursor")
	}
	pr := &Profile{started: time.Now(), clock: settings.PrintProfileClock(c.Config), threaded: Threaded(c)}
	pr.lap = pr.started
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	args, run, hybrid := words.Cursor(c.Args.Rest()), Runner(runSearch), false
	switch {
	case args.Flag("SEARCH"):
	case args.Flag("AGGREGATE"):
		run = others.Aggregate
	case args.Flag("HYBRID"):
		run, hybrid = others.Hybrid, true
	default:
		return failure.Error("No `SEARCH`, `AGGREGATE`, or `HYBRID` provided")
	}
	if pr.limited = args.Flag("LIMITED"); !args.Flag("QUERY") {
		return failure.Error("The QUERY keyword is expected")
	}
	if run == nil {
		return failure.Generic.Error("FT.PROFILE supports only SEARCH")
	}
	oom := OutOfMemory(c)
	if hybrid && !oom {
		return run(c, ix, args, pr)
	}
	w := c.Reply
	if w.RESP3 {
		w.Map(2)
	} else {
		w.Array(2)
	}
	switch labelled(w, "Results"); {
	case !oom:
		err = run(c, ix, args, pr)
	case hybrid:
		err = ReplyHybridOOM(c)
	default:
		err = ReplyOOM(c)
	}
	if err != nil {
		return err
	}
	labelled(w, "Profile").Map(2)
	if w.Status("Shards"); oom {
		pr.writeOOMShards(w, hybrid)
	} else {
		w.Array(1)
		pr.WriteShard(w)
	}
	w.Status("Coordinator")
	return w.Map(0)
}

// FT.EXPLAIN index query [option ...]
func (others Others) ftExplain(c *engine.Call) error {
	text, err := others.explain(c)
	if err != nil {
		return err
	}
	return c.Reply.Text(text)
}

// FT.EXPLAINCLI index query [option ...]
func (others Others) ftExplainCLI(c *engine.Call) error {
	text, err := others.explain(c)
	if err != nil {
		return err
	}
	WriteStatuses(c.Reply, strings.Split(text, "\n"))
	return nil
}

func (others Others) explain(c *engine.Call) (string, error) {
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return "", err
	}
	var r request
	args := words.Cursor(c.Args.Rest())
	if others.Options == nil {
		err = r.parse(c, args)
	} else {
		r.Reset(c)
		err = others.Options(c, &r.Options, args)
	}
	if err != nil {
		return "", err
	}
	if err := r.Resolve(c, ix.Schema); err != nil {
		return "", err
	}
	// Redis makes the plan too, and so reports its errors, but for that of an empty tag.
	r.Query.CheckShape = shape.Check
	if q, err := query.Parse(args[0], ix.Schema, &r.Query); err == nil {
		var p plan.Plan
		if err := p.Build(ix.Data, ix.Schema, q, &r.Plan); err != nil {
			return "", err
		}
	}
	return query.Explain(args[0], ix.Schema, &r.Query, contents{ix.Data})
}

type contents struct{ *index.Index }

func (x contents) Number(key string) uint64     { return uint64(x.Lookup(nocopy.Bytes(key))) }
func (x contents) HasTags(f *schema.Field) bool { return x.Tags(f).Len() > 0 }
