// Package aggregate is FT.AGGREGATE, FT.CURSOR and FT.HYBRID: their arguments, their sources of rows and their replies.
package aggregate

import (
	"math"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/pipeline"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const toItsShard = "request_policy:special"

// Commands are the package's rows.
var Commands = []engine.Command{
	{Name: "FT.AGGREGATE", Arity: -3, Flags: spec.ReadOnly, ACL: spec.ACLRead, Since: 1_01_00, Run: ftAggregate,
		Syntax:  "index query [VERBATIM] [ADDSCORES] [SCORER=scorer] [TIMEOUT=timeout:int] [DIALECT=dialect:int] [step...]",
		Summary: "Groups, computes on and sorts the documents that match a query."},
	{Name: "FT.HYBRID", Arity: -4, Flags: spec.ReadOnly, ACL: spec.ACLRead, Since: 8_04_00, Run: ftHybrid,
		Syntax:  "index SEARCH=query VSIM=field vector [option...]",
		Summary: "Merges the best matches of a query with the nearest vectors."},
	{Name: "FT.CURSOR", Arity: -2, Flags: spec.ReadOnly, ACL: spec.ACLRead, Since: 1_01_00, Summary: "Goes on with an aggregation.", Subcommands: []engine.Command{
		{Name: "READ", Arity: -3, Flags: spec.ReadOnly, Since: 1_01_00, Tips: toItsShard, Run: cursorRead,
			Syntax: "index cursor:int [COUNT=count:int]", Summary: "Returns a cursor's next rows."},
		{Name: "DEL", Arity: -3, Flags: spec.ReadOnly, Since: 1_01_00, Tips: toItsShard, Run: cursorDel, Syntax: "index cursor:int", Summary: "Closes a cursor."},
		{Name: "GC", Arity: -2, Flags: spec.ReadOnly, Since: 1_01_00, Run: cursorGC, Syntax: "index cursor:int", Summary: "Closes the cursors that have been idle too long."},
	}},
}

// Others are what FT.PROFILE and FT.EXPLAIN need of this package.
var Others = find.Others{Aggregate: runAggregate, Hybrid: runHybrid, Options: readOptions}

// An aggregation is an FT.AGGREGATE that is being run. With a cursor, it outlasts the command.
type aggregation struct {
	request
	source   source
	rows     pipeline.Pipeline
	warnings []string // that the plan gave, and that no reply has had yet
}

// FT.AGGREGATE index query [option ...] [step ...]
func ftAggregate(c *engine.Call) error {
	if find.OutOfMemory(c) {
		return find.ReplyOOM(c)
	}
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	return runAggregate(c, ix, c.Args.Rest(), nil)
}

func runAggregate(c *engine.Call, ix *catalog.Index, args words.Cursor, pr *find.Profile) error {
	a := new(aggregation)
	if err := a.parse(c, args); err != nil {
		return err
	}
	if a.withCursor {
		return a.runWithCursor(c, ix, args)
	}
	defer scratches.Of(c.Engine).release()
	if err := a.prepare(c, ix, pr); err != nil {
		return err
	}
	_, err := a.reply(c, math.MaxInt)
	if pr != nil {
		pr.Iterators, pr.Warnings = a.source.plan.Profile(), a.warnings
		a.report(pr)
	}
	return err
}

// report adds the steps to a profile. The pipeline's first stage is several of Redis's.
func (a *aggregation) report(pr *find.Profile) {
	s, first := &a.source, true
	a.rows.Profile(func(name string, took time.Duration, rows int) {
		if first {
			s.watch.ReportMatching(rows, len(s.plan.Yields) > 0, s.scored)
		} else {
			pr.Step(name, took, rows)
		}
		first = false
	})
}

func (a *aggregation) prepare(c *engine.Call, ix *catalog.Index, pr *find.Profile) error {
	if err := a.Resolve(c, ix.Schema); err != nil {
		return err
	}
	s, p := &a.source, &a.rows
	s.attach(c, ix, &a.Options)
	a.Plan.Profile, s.watch.Profile, s.lasting = pr != nil, pr, a.withCursor
	tree, err := a.Build(s.plan, ix.Data, ix.Schema, a.text)
	if err != nil {
		return err
	}
	if isVector(tree) && !tree.Similarity.ByRadius {
		s.plan.NearestFirst()
	}
	ix.UseDialect(a.Query.Dialect)
	pr.Parsed()

	*p = pipeline.Pipeline{Schema: ix.Schema, Source: s, Random: c.Env.Rand, Reserve: s.reserve, Timed: pr != nil}
	p.ReadAhead = find.Threaded(c)
	p.MultiValue = a.MultiValue()
	s.rows, s.scored = p, a.WithScores || a.addScores
	for _, name := range s.plan.Yields {
		s.columns = append(s.columns, p.Give(name))
	}
	if s.scoreColumn = -1; a.addScores {
		s.scoreColumn = p.Give(pipeline.ScoreProperty)
	}
	normalized := s.scored && a.Plan.Scorer == plan.BM25StdNorm
	if normalized {
		p.Exhaust("Score Max Normalizer")
	}
	if s.termsColumn, err = p.Build(&a.steps); err != nil {
		return err
	}
	for _, name := range a.required {
		if err := p.Require(&a.steps, string(name)); err != nil {
			return err
		}
	}
	pr.Created()
	if normalized || a.withCursor {
		return s.list(normalized)
	}
	return nil
}
