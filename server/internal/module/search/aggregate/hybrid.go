package aggregate

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/pipeline"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A hybrid is an FT.HYBRID that is being run. It ranks the matches of each of its two queries, merges the best of
// them under one score, and gives those to a pipeline.
type hybrid struct {
	hybridRequest
	source   source
	rows     pipeline.Pipeline
	profile  *find.Profile
	profiles [2]*find.Profile
	warnings []string
}

// The two queries, and the place in a merged match's values of its score from each.
const (
	bySearch = iota
	byVector
)

var queryNames = [2]string{"SEARCH", "VSIM"}

// A candidate is a match of one of the queries.
type candidate struct {
	doc   index.DocID
	score float64
}

// FT.HYBRID index SEARCH query [option ...] VSIM field vector [option ...] [COMBINE ...] [step ...]
func ftHybrid(c *engine.Call) error {
	if find.OutOfMemory(c) {
		return find.ReplyHybridOOM(c)
	}
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	return runHybrid(c, ix, c.Args.Rest(), nil)
}

func runHybrid(c *engine.Call, ix *catalog.Index, args words.Cursor, pr *find.Profile) error {
	h, started := &hybrid{profile: pr}, time.Now()
	if err := h.parse(c, args); err != nil {
		return err
	}
	if h.withCursor {
		if err := h.parse(c, cloneArguments(args)); err != nil {
			return err
		}
	}
	defer scratches.Of(c.Engine).release()
	h.source.attach(c, ix, &h.Options)
	trees, err := h.trees(c, ix.Schema)
	if err != nil {
		return err
	}
	pr.Parsed()
	h.rows = pipeline.Pipeline{Schema: ix.Schema, Source: &h.source, Random: c.Env.Rand, Reserve: c.Reserve, Timed: pr != nil, MultiValue: h.MultiValue()}
	var best [2][]candidate
	for side, tree := range trees {
		if best[side], err = h.rank(c, side, tree); err != nil {
			return err
		}
	}
	if h.withCursor {
		return h.openCursors(c, best, resp.Size(args))
	}
	place, err := h.build()
	if err != nil {
		return err
	}
	ix.UseDialect(h.Query.Dialect)
	pr.Created()
	h.source.columns = append(h.source.columns, place)
	h.merge(best)
	h.reportLoading(c, best)
	return cmp.Or(h.reply(c, started), h.source.keys.Err())
}

// trees parses the two queries.
func (h *hybrid) trees(c *engine.Call, s *schema.Schema) (trees [2]*query.Node, err error) {
	if err = h.Resolve(c, s); err != nil {
		return trees, err
	}
	if trees[bySearch], err = query.Parse(h.text, s, &h.Query); err != nil {
		return trees, err
	}
	if holds(trees[bySearch], isVector) {
		return trees, vectorNotAllowed.Error("Vector expressions are not allowed in FT.HYBRID SEARCH")
	}
	unweighTags(trees[bySearch])
	trees[byVector], err = h.vectorTree(s)
	return trees, err
}

const (
	vectorNotAllowed failure.Code = "SEARCH_VECTOR_NOT_ALLOWED"
	weightNotAllowed failure.Code = "SEARCH_WEIGHT_NOT_ALLOWED"
)

// unweighTags keeps tags out of the score, unless the query gives them a weight.
func unweighTags(n *query.Node) {
	if n.Kind == query.Tag && !n.Weighted {
		n.Weight = 0
	}
	for _, child := range n.Children {
		unweighTags(child)
	}
}

func isVector(n *query.Node) bool { return n.Kind == query.Vector }

func holds(n *query.Node, test func(*query.Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Children, func(child *query.Node) bool { return holds(child, test) })
}

func (h *hybrid) vectorTree(s *schema.Schema) (*query.Node, error) {
	var filter *query.Node
	if h.filter != nil {
		var err error
		switch filter, err = query.Parse(h.filter, s, &h.Query); {
		case err != nil:
			return nil, err
		case holds(filter, isVector):
			return nil, vectorNotAllowed.Error("Vector expressions are not allowed in FT.HYBRID VSIM FILTER")
		case holds(filter, func(n *query.Node) bool { return n.Weighted }):
			return nil, weightNotAllowed.Error("Weight attributes are not allowed in FT.HYBRID VSIM FILTER")
		}
	}
	n, similarity := query.New(query.Vector), &h.similarity
	switch n.Field, n.Similarity = s.Field(h.field), similarity; {
	case n.Field == nil:
		return nil, failure.Syntax.Errorf("Unknown field `%s`", h.field)
	case n.Field.Type != schema.Vector:
		return nil, failure.Syntax.Errorf("Expected a VECTOR field `%s`", h.field)
	}
	name := h.names[byVector]
	if name != nil && *name == "" {
		return nil, failure.Syntax.Error("Invalid value () for `yield_distance_as`")
	}
	var err error
	if similarity.Blob, err = h.Query.Params.Find(similarity.BlobName); err != nil {
		return nil, err
	}
	if name != nil && s.Field(*name) != nil {
		return nil, failure.IndexExists.Errorf("Property `%s` already exists in schema", *name)
	}
	similarity.K, similarity.Yield, h.metric = min(similarity.K, int64(h.window)), "__"+h.field+"_score", n.Field.Vector.Metric
	switch {
	case filter == nil:
	case similarity.ByRadius:
		return query.New(query.Intersect, n, filter), nil
	default:
		n.Children = []*query.Node{filter}
	}
	return n, nil
}

// rank returns the best matches of one of the queries, in order.
func (h *hybrid) rank(c *engine.Call, side int, tree *query.Node) ([]candidate, error) {
	p, ix, pr := h.source.plan, h.source.index, h.profile.Part()
	h.Plan.Profile, h.profiles[side] = pr != nil, pr
	if err := p.Build(ix.Data, ix.Schema, tree, &h.Plan); err != nil {
		return nil, err
	}
	pr.Created()
	watch := find.Stopwatch{Profile: pr}
	var best []candidate
	// Redis ranks the matches of a RANGE with a FILTER as it finds them.
	asFound := side == byVector && !isVector(tree)
	trim := func() {
		if !asFound {
			slices.SortFunc(best, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.doc, b.doc)) })
		}
		best = best[:min(len(best), h.window)]
	}
	found, full := 0, false
	for ; p.Next(); found++ {
		watch.Lap(find.Finding)
		m := candidate{doc: p.Doc}
		if side == bySearch {
			m.score = p.Score(nil)
			watch.Lap(find.Scoring)
		} else {
			distance, _ := p.Yield(0)
			m.score = -distance
			watch.Lap(find.Yielding)
		}
		if full && m.score <= best[h.window-1].score {
			continue
		}
		if best = append(best, m); len(best)/2 > h.window {
			trim()
			full = true
		}
		watch.Lap(find.Sorting)
	}
	watch.Lap(find.Finding)
	trim()
	watch.Lap(find.Sorting)
	for i := len(best) - 1; i >= 0; i-- {
		if m := &best[i]; side == byVector {
			m.score = closeness(h.metric, -m.score)
		} else if h.Plan.Scorer == plan.BM25StdNorm {
			m.score = plan.Normalize(m.score, best[0].score, nil)
		}
	}
	watch.Lap(find.Normalizing)
	warnings, err := find.Warnings(c, p)
	for _, warning := range warnings {
		h.warnings = append(h.warnings, warning+" ("+queryNames[side]+")")
	}
	if pr != nil {
		pr.Iterators, pr.Warnings = p.Profile(), warnings
		h.reportRanking(side, &watch, found, len(best))
	}
	return best, cmp.Or(err, h.rows.Hold(len(best)*(matchSize+3*expr.ValueSize)))
}

// reportRanking adds the steps that took one of the queries from the matches that it found to those that it kept.
func (h *hybrid) reportRanking(side int, watch *find.Stopwatch, found, kept int) {
	pr := watch.Profile
	watch.ReportMatching(found, side == byVector, side == bySearch)
	if side == byVector {
		pr.Step("Vector Normalizer", watch.Spent[find.Normalizing]+watch.Spent[find.Sorting], kept)
		return
	}
	if h.Plan.Scorer == plan.BM25StdNorm {
		pr.Step("Score Max Normalizer", watch.Spent[find.Normalizing], kept)
	}
	pr.Step("Sorter", watch.Spent[find.Sorting], kept)
}

// reportLoading ends each query's steps. Its rows are loaded as they are merged, so the time is the merger's.
func (h *hybrid) reportLoading(c *engine.Call, best [2][]candidate) {
	depleter := "Depleter"
	if find.Threaded(c) {
		depleter = "Threadsafe-Depleter"
	}
	for side, pr := range h.profiles {
		for _, name := range h.rows.Loads() {
			pr.Step(name, 0, len(best[side]))
		}
		pr.Step(depleter, 0, len(best[side]))
	}
}

// closeness turns a distance into a score.
func closeness(metric schema.Metric, distance float64) float64 {
	switch metric {
	case schema.L2:
		return 1 / (1 + distance)
	case schema.Cosine:
		return (1 + (1 - distance)) / 2
	}
	return (1 + distance) / 2
}

// build makes the pipeline, and returns the column that has each row's place in the merged order.
func (h *hybrid) build() (place int, err error) {
	p, s := &h.rows, &h.source
	s.columns, s.scoreColumn, s.termsColumn = make([]int, 2, 3), -1, -1
	s.columns[bySearch] = p.GiveAs(h.names[bySearch], "search")
	named := h.combinedName != nil
	if err := p.BuildLoads(&h.steps); err != nil {
		return 0, err
	}
	if !named {
		s.scoreColumn = p.Claim(pipeline.ScoreProperty)
	}
	s.columns[byVector] = p.GiveAs(h.names[byVector], "vector")
	if named {
		if p.Has(*h.combinedName) {
			return 0, failure.FieldDup.Errorf("Could not create score alias, name already exists in query, score alias: %s", *h.combinedName)
		}
		s.scoreColumn = p.Give(*h.combinedName)
	}
	place = p.Merge()
	_, err = p.Build(&h.steps)
	return place, err
}

// merge lists the matches of either query. Redis loads them in that order, and then passes them on in that of a hash table.
func (h *hybrid) merge(best [2][]candidate) {
	s, places := &h.source, make(map[index.DocID]int, len(best[bySearch])+len(best[byVector]))
	values := make([]expr.Value, 3*(len(best[bySearch])+len(best[byVector])))
	s.listed, s.matches = true, make([]match, 0, len(values)/3)
	mask := uint64(1)<<bits.Len(uint(max(2*min(h.window, 1<<24), 4)-1)) - 1
	for side, candidates := range best {
		for rank, c := range candidates {
			at, found := places[c.doc]
			if !found {
				at, places[c.doc] = len(s.matches), len(s.matches)
				s.matches = append(s.matches, match{doc: c.doc, values: values[3*at:][:3]})
				bucket := text.SipHash(words.CString(s.index.Data.Key(c.doc))) & mask
				s.matches[at].values[2] = expr.Number(float64(int64(bucket)<<27 - int64(at))) // the newest comes first in a bucket
			}
			m := &s.matches[at]
			if m.values[side] = expr.Number(c.score); h.linear {
				m.score += float64(h.weights[side] * c.score)
			} else {
				m.score += 1 / (h.constant + float64(rank+1))
			}
		}
	}
}

func (h *hybrid) reply(c *engine.Call, started time.Time) error {
	w, p := c.Reply, &h.rows
	p.Allow(h.steps.MaxLimit, h.Plan.Timeout)
	switch {
	case h.profile == nil:
		w.Map(4)
	case w.RESP3:
		w.Map(5)
	default:
		w.Array(9) // the profile has no name
	}
	w.Status("total_results")
	r, err := p.Next()
	strict := settings.FailOnTimeout(c.Config) // under which Redis makes all the rows before it replies
	if !strict && p.Fault() != nil {
		return p.Fault()
	}
	total, totalAt := p.Total, w.Mark()
	w.Status("results")
	start, rows := w.Mark(), 0
	for ; r != nil && !w.Overflowed; r, err = p.Next() {
		writeFields(w, p, r, h.WriteValue)
		rows++
	}
	if strict {
		if total = p.Total; p.Fault() != nil {
			return p.Fault()
		}
	}
	if errors.Is(err, pipeline.ErrTimeout) && !strict {
		h.warnings = append(h.warnings, "Timeout limit was reached (POST PROCESSING)")
	} else if err != nil && p.Fault() == nil {
		return err
	} else if err != nil {
		h.warnings = append(h.warnings, err.Error()+" (POST PROCESSING)")
	}
	w.Enclose(start, (*resp.Writer).Array, rows)
	w.Enclose(totalAt, (*resp.Writer).Int, total)
	w.Status("warnings")
	find.WriteStatuses(w, h.warnings)
	w.Status("execution_time")
	w.Double(float64(time.Since(started)) / float64(time.Millisecond))
	if h.profile != nil {
		h.writeProfile(w)
	}
	return nil
}

func (h *hybrid) writeProfile(w *resp.Writer) {
	if w.RESP3 {
		w.Status("Profile")
	}
	w.Map(2)
	w.Status("Shards")
	w.Array(1)
	w.Map(2)
	for side, pr := range h.profiles {
		w.Status(queryNames[side])
		pr.WriteShard(w)
	}
	w.Status("Coordinator")
	h.rows.Profile(h.profile.Step)
	h.profile.WriteCoordinator(w)
}
