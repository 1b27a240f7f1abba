// Package find has the options that all queries share, the source of their matches, and FT.SEARCH, FT.PROFILE and FT.EXPLAIN.
package find

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// Options are the arguments that FT.SEARCH and FT.AGGREGATE both take, apart from LIMIT and SORTBY.
// They share bytes with the request. To use them: Reset, Take for each argument, Resolve, and then Build.
type Options struct {
	Query query.Options
	Plan  plan.Options
	// Expand is FORMAT EXPAND: JSON values are sent as RESP3's own.
	Expand bool
	// WithoutCount lets a query stop early. It is the default of the fourth dialect.
	WithoutCount bool

	NoContent, WithScores, WithPayloads, WithSortKeys, WithRawIDs, ExplainScore bool

	countSaid                  bool
	language, scorer, expander []byte
	inFields, inKeys           words.Cursor // nil if not given
	filters                    []legacyFilter
}

const (
	maxDialect    = 4
	maxTanhFactor = 10000
	// maxParams bounds PARAMS, whose names are looked up one by one.
	maxParams = 1 << 14
)

// Reset gives the options their defaults.
func (o *Options) Reset(c *engine.Call) {
	*o = Options{
		Query: query.Options{Dialect: settings.DefaultDialect(c.Config), Slop: -1, InFields: query.AllFields()},
		Plan: plan.Options{
			TanhFactor: settings.TanhFactor(c.Config), Timeout: settings.Timeout(c.Config), Budget: c,
			MinPrefix: settings.MinPrefix(c.Config), MaxExpansions: settings.MaxPrefixExpansions(c.Config),
		},
	}
}

// Take takes the next option, and reports whether it was one of these.
func (o *Options) Take(args *words.Cursor) (bool, error) {
	switch {
	case args.Flag("DIALECT"):
		return true, o.takeDialect(args)
	case args.Flag("PARAMS"):
		return true, o.takeParams(args)
	case args.Flag("NOCONTENT"):
		o.NoContent = true
	case args.Flag("WITHSCORES"):
		o.WithScores = true
	case args.Flag("WITHPAYLOADS"):
		o.WithPayloads = true
	case args.Flag("WITHSORTKEYS"):
		o.WithSortKeys = true
	case args.Flag("WITHRAWIDS"):
		o.WithRawIDs = true
	case args.Flag("EXPLAINSCORE"):
		o.ExplainScore = true
	case args.Flag("VERBATIM"):
		o.Query.Verbatim = true
	case args.Flag("NOSTOPWORDS"):
		o.Query.NoStopWords = true
	case args.Flag("INORDER"):
		o.Query.InOrder = true
	case args.Flag("WITHCOUNT"):
		o.WithoutCount, o.countSaid = false, true
	case args.Flag("WITHOUTCOUNT"):
		o.WithoutCount, o.countSaid = true, true
	case args.Flag("SLOP"):
		slop, err := args.Int(math.MinInt32, math.MaxInt32)
		o.Query.Slop = int(max(slop, -1))
		return true, bad("SLOP", err)
	case args.Flag("TIMEOUT"):
		return true, o.takeTimeout(args)
	case args.Flag("FORMAT"):
		return true, o.takeFormat(args)
	case args.Flag("BM25STD_TANH_FACTOR"):
		return true, o.takeTanhFactor(args)
	default:
		return o.takeNames(args)
	}
	return true, nil
}

func (o *Options) takeNames(args *words.Cursor) (took bool, err error) {
	switch {
	case args.Flag("LANGUAGE"):
		o.language, err = args.Bytes()
		return true, bad("LANGUAGE", err)
	case args.Flag("SCORER"):
		o.scorer, err = args.Bytes()
		return true, bad("SCORER", err)
	case args.Flag("PAYLOAD"):
		o.Plan.Payload, err = args.Bytes()
		return true, bad("PAYLOAD", err)
	case args.Flag("EXPANDER"):
		o.expander, err = args.Bytes()
		return true, bad("EXPANDER", err)
	case args.Flag("INFIELDS"):
		o.inFields, err = args.CountedOrBlank()
		return true, bad("INFIELDS", err)
	case args.Flag("INKEYS"):
		if o.inKeys, err = args.CountedOrBlank(); o.inKeys == nil {
			o.inKeys = words.Cursor{}
		}
		return true, bad("INKEYS", err)
	}
	return false, nil
}

// bad is words.Bad if there is a problem.
func bad(option string, problem error) error {
	if problem == nil {
		return nil
	}
	return words.Bad(option, problem)
}

func (o *Options) takeDialect(args *words.Cursor) error {
	if !args.More() {
		return failure.ParseArgs.Error("Need an argument for DIALECT")
	}
	dialect, err := args.Int(1, maxDialect)
	if err != nil {
		return failure.ParseArgs.Errorf("DIALECT requires a non negative integer >=1 and <= %d", maxDialect)
	}
	if o.Expand && dialect < multiValueDialect {
		return failure.LimitOver.Errorf("EXPAND format requires dialect %d or greater", multiValueDialect)
	}
	o.Query.Dialect = int(dialect)
	return nil
}

func (o *Options) takeTimeout(args *words.Cursor) error {
	if !args.More() {
		return failure.ParseArgs.Error("Need argument for TIMEOUT")
	}
	timeout, err := args.Int(0, math.MaxInt)
	if err != nil {
		return failure.ParseArgs.Error("TIMEOUT requires a non negative integer")
	}
	o.Plan.Timeout = int(timeout)
	return nil
}

func (o *Options) takeFormat(args *words.Cursor) error {
	format, err := args.Bytes()
	switch format = words.CString(format); {
	case err != nil:
		return failure.ValueBad.Error("Need an argument for FORMAT")
	case words.Is(format, "EXPAND"):
		o.Expand = true
	case !words.Is(format, "STRING"):
		return failure.ParseArgs.Errorf("FORMAT %s is not supported", format)
	}
	return nil
}

func (o *Options) takeTanhFactor(args *words.Cursor) error {
	if !args.More() {
		return failure.ParseArgs.Error("Need an argument for BM25STD_TANH_FACTOR")
	}
	// Redis names an upper bound, and does not keep to it.
	factor, err := args.Int(1, math.MaxInt)
	if err != nil {
		return failure.ParseArgs.Errorf("BM25STD_TANH_FACTOR must be between 1 and %d inclusive", maxTanhFactor)
	}
	o.Plan.TanhFactor = int(factor)
	return nil
}

func (o *Options) takeParams(args *words.Cursor) error {
	pairs, err := args.CountedOrBlank()
	switch {
	case err != nil:
		return words.Bad("PARAMS", err)
	case o.Query.Params != nil:
		return failure.AddArgs.Error("Multiple PARAMS are not allowed. Parameters can be defined only once")
	case len(pairs) == 0 || len(pairs)%2 != 0:
		return failure.AddArgs.Error("Parameters must be specified in PARAM VALUE pairs")
	case len(pairs) > 2*maxParams:
		return failure.LimitOver.Errorf("PARAMS exceeds maximum of %d", maxParams)
	}
	params := make(query.Params, 0, len(pairs)/2)
	for ; len(pairs) > 0; pairs = pairs[2:] {
		name := nocopy.String(words.CString(pairs[0]))
		if slices.ContainsFunc(params, func(p query.Attribute) bool { return p.Name == name }) {
			return failure.AddArgs.Errorf("Duplicate parameter `%s`", name)
		}
		params = append(params, query.Attribute{Name: name, Value: nocopy.String(pairs[1])})
	}
	o.Query.Params = params
	return nil
}

// Unknown is the error for an argument that nothing has taken. all is the command's arguments from its query on.
func Unknown(all, rest words.Cursor) error {
	return failure.ArgUnrecognized.Errorf("Unknown argument `%s` at position %d for <main>", words.CString(rest[0]), len(all)-len(rest))
}

// Resolve checks the options against one another and against an index's definition, once all have been taken.
func (o *Options) Resolve(c *engine.Call, s *schema.Schema) error {
	if !o.countSaid {
		o.WithoutCount = o.Query.Dialect >= 4
	}
	o.Plan.FuzzyFindsEmpty = o.Query.Dialect >= 2
	if o.ExplainScore && !o.WithScores {
		return failure.ParseArgs.Error("EXPLAINSCORE must be accompanied with WITHSCORES")
	}
	if err := o.resolveFilters(s); err != nil {
		return err
	}
	if len(o.inFields) > 0 {
		o.Query.InFields = query.Mask{}
		for _, name := range o.inFields {
			if f := s.Field(nocopy.String(name)); f != nil {
				o.Query.InFields = o.Query.InFields.With(f.TextID)
			}
		}
	}
	if o.inKeys != nil {
		keys := query.New(query.Keys)
		for _, key := range o.inKeys {
			keys.Keys = append(keys.Keys, nocopy.String(key))
		}
		o.Query.Filters = append(o.Query.Filters, keys)
	}
	if err := o.resolveNames(c, s); err != nil {
		return err
	}
	return o.resolveFormat(c, s)
}

func (o *Options) resolveNames(c *engine.Call, s *schema.Schema) error {
	var known bool
	if o.Query.Language = s.Language; o.language != nil {
		if o.Query.Language, known = text.ParseLanguage(nocopy.String(words.CString(o.language))); !known {
			return failure.QueryBad.Error("No such language")
		}
		if o.Query.Language.Lacking() {
			return schema.LackingLanguage(o.Query.Language)
		}
	}
	switch name := string(words.CString(o.expander)); {
	case name == "SBSTEM" || name == "SYNONYM" || name == "PHONETIC":
		o.Query.Expander = name
	case o.expander != nil && name != "DEFAULT":
		o.Query.Verbatim = true
	}
	scorer := nocopy.String(words.CString(o.scorer))
	if o.scorer == nil {
		scorer = settings.DefaultScorer(c.Config)
	}
	if o.Plan.Scorer, known = plan.ScorerNamed(scorer); !known {
		return failure.QueryBad.Errorf("No such scorer %s", scorer)
	}
	return nil
}

// multiValueDialect is the first in which a JSON path gives all of its values.
const multiValueDialect = 3

func (o *Options) resolveFormat(c *engine.Call, s *schema.Schema) error {
	switch {
	case !o.Expand:
	case !c.Reply.RESP3:
		return failure.ValueBad.Error("EXPAND format is only supported with RESP3")
	case !s.JSON:
		return failure.ValueBad.Error("EXPAND format is only supported with JSON")
	}
	return nil
}

// MultiValue reports whether a JSON path gives all of its values, and not only the first.
func (o *Options) MultiValue() bool { return o.Expand || o.Query.Dialect >= multiValueDialect }

// Format is FORMAT's argument, as a RESP3 reply repeats it.
func (o *Options) Format() string {
	if o.Expand {
		return "EXPAND"
	}
	return "STRING"
}
