package aggregate

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/pipeline"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// A hybridRequest is FT.HYBRID's arguments. It shares their bytes.
type hybridRequest struct {
	find.Options
	text []byte

	field      string
	metric     schema.Metric
	similarity query.Similarity
	filter     []byte // or nil

	names        [2]*string // of each query's score, if it is given one
	combinedName *string
	linear       bool
	weights      [2]float64 // of LINEAR
	constant     float64    // of RRF
	window       int        // how many of each query's matches are merged

	steps pipeline.Steps
	cursorOptions
}

const errDialect = failure.Error(failure.ParseArgs + " DIALECT is not supported in FT.HYBRID or any of its subqueries. " +
	"Please check the documentation on search-default-dialect configuration.")

func (r *hybridRequest) parse(c *engine.Call, args words.Cursor) error {
	*r = hybridRequest{similarity: query.Similarity{K: 10}, weights: [2]float64{0.3, 0.7}, constant: 60, window: 20}
	r.Reset(c)
	r.Query.Dialect = max(r.Query.Dialect, 2)
	r.steps = pipeline.Steps{
		MaxOffset: math.MaxInt32, MaxLimit: settings.MaxSearchResults(c.Config), Unstable: settings.UnstableFeatures(c.Config), Hybrid: true,
	}
	if !args.Flag("SEARCH") {
		switch n, err := args.Int(1, math.MaxUint32); {
		case err != nil:
			return failure.Syntax.Error("Invalid subqueries count: expected an unsigned integer")
		case n != 2:
			return failure.ParseArgs.Error("FT.HYBRID currently supports only two subqueries")
		case !args.Flag("SEARCH"):
			return failure.Syntax.Error("SEARCH keyword is required")
		}
	}
	if err := r.parseSearch(&args); err != nil {
		return err
	}
	if err := r.parseVector(&args); err != nil {
		return err
	}
	return r.parseRest(args)
}

func (r *hybridRequest) parseSearch(args *words.Cursor) (err error) {
	if r.text, err = args.Bytes(); err != nil {
		return failure.ParseArgs.Error("No query string provided for SEARCH")
	}
	for err == nil && !args.Flag("VSIM") {
		switch {
		case !args.More():
			err = failure.Syntax.Error("VSIM argument is required")
		case words.Is((*args)[0], "SCORER"):
			_, err = r.Take(args)
		case args.Flag("YIELD_SCORE_AS"):
			if r.names[bySearch], err = takeName(args); err != nil {
				err = words.Bad("YIELD_SCORE_AS", err)
			}
		case args.Flag("DIALECT"):
			err = errDialect
		default:
			err = unknownIn((*args)[0], "SEARCH")
		}
	}
	return err
}

func takeName(args *words.Cursor) (*string, error) {
	name, err := args.Text()
	return &name, err
}

func unknownIn(arg []byte, clause string) error {
	return failure.ArgUnrecognized.Errorf("Unknown argument `%s` in %s", words.CString(arg), clause)
}

func duplicate(option string) error { return failure.ParamDup.Errorf("Duplicate %s argument", option) }

func (r *hybridRequest) parseVector(args *words.Cursor) error {
	field, err := args.Text()
	var marked bool
	if err != nil {
		return failure.Syntax.Error("Missing vector field name")
	} else if r.field, marked = strings.CutPrefix(field, "@"); !marked {
		return failure.Syntax.Error("Missing @ prefix for vector field name")
	}
	blob, err := args.Text()
	if err != nil {
		return failure.Syntax.Error("Missing vector argument")
	} else if r.similarity.BlobName, marked = strings.CutPrefix(blob, "$"); !marked {
		return failure.Syntax.Error("Invalid vector argument, expected a parameter name starting with $")
	}
	if args.Flag("KNN") {
		err = r.parseSimilarity(args, "KNN", "K", "EF_RUNTIME", "SHARD_K_RATIO")
	} else if r.similarity.ByRadius = args.Flag("RANGE"); r.similarity.ByRadius {
		err = r.parseSimilarity(args, "RANGE", "RADIUS", "EPSILON")
	}
	if err == nil && args.Flag("FILTER") {
		err = r.parseFilter(args)
	}
	if err != nil || !args.Flag("YIELD_SCORE_AS") {
		return err
	}
	if r.names[byVector], err = takeName(args); err != nil {
		return failure.ParseArgs.Error("Missing argument value for YIELD_SCORE_AS")
	} else if args.Flag("YIELD_SCORE_AS") {
		return duplicate("YIELD_SCORE_AS")
	}
	return nil
}

// option takes the next argument if it is one of some words, and returns that word or "".
func option(args *words.Cursor, known ...string) string {
	if at := slices.IndexFunc(known, args.Flag); at >= 0 {
		return known[at]
	}
	return ""
}

// parseSimilarity reads the pairs of KNN or RANGE, of which the first that is known is required.
func (r *hybridRequest) parseSimilarity(args *words.Cursor, clause string, known ...string) error {
	n, err := args.Int(0, math.MaxUint32)
	switch {
	case err == words.Missing:
		return failure.ParseArgs.Error("Missing argument count")
	case err != nil:
		return failure.ParseArgs.Error("Invalid argument count: expected an unsigned integer")
	case n == 0 || n%2 != 0:
		return failure.Syntax.Errorf("Invalid argument count: %d (must be a positive even number for key/value pairs)", n)
	}
	var seen []string
	for taken := int64(0); taken < n; taken += 2 {
		if !args.More() {
			return failure.Syntax.Errorf("Expected arguments %d, but %d were provided", n, taken)
		}
		switch name := option(args, known...); {
		case name == "":
			return unknownIn((*args)[0], clause)
		case slices.Contains(seen, name):
			return duplicate(name)
		case !args.More():
			return failure.ParseArgs.Errorf("Missing argument value for %s", name)
		default:
			if seen, err = append(seen, name), r.tune(name, args); err != nil {
				return err
			}
		}
	}
	if !slices.Contains(seen, known[0]) {
		return failure.ParseArgs.Errorf("Missing required argument %s", known[0])
	}
	return nil
}

func (r *hybridRequest) tune(name string, args *words.Cursor) (err error) {
	s, value := &r.similarity, string((*args)[0])
	var f float64
	switch name {
	case "K":
		s.K, err = args.Int(1, math.MaxInt64)
	case "EF_RUNTIME":
		_, err = args.Int(1, math.MaxInt64)
	case "SHARD_K_RATIO":
		// It lets each shard of a cluster return fewer than K, and ours all return K.
		if f, err = args.FloatOrBlank(); err != nil {
			return failure.QueryBad.Errorf("Invalid shard k ratio value '%s'", value)
		} else if f <= 0 || f > 1 {
			return failure.QueryBad.Errorf("Invalid shard k ratio value: Shard k ratio must be greater than 0 and at most 1 (got %s)", strconv.FormatFloat(f, 'g', 6, 64))
		}
	case "RADIUS":
		s.Radius, err = args.FloatOrBlank()
		f = s.Radius
	case "EPSILON":
		f, err = args.FloatOrBlank()
	}
	if err != nil || f < 0 || f == 0 && name == "EPSILON" {
		return failure.Syntax.Errorf("Invalid %s value", name)
	}
	if name == "EF_RUNTIME" || name == "EPSILON" {
		s.Tuning = append(s.Tuning, query.Attribute{Name: name, Value: value})
	}
	return nil
}

// complaint is how the later clauses refuse an argument.
func complaint(option string, problem error) error {
	if problem == nil {
		return nil
	}
	return failure.ParseArgs.Errorf("%s: %v", option, problem)
}

const invalidValue words.Problem = "Invalid value for argument"

// options passes take each of some words as it comes, once it has been taken. Only the first few may repeat.
func options(args *words.Cursor, known []string, repeatable int, take func(name string) error) error {
	var seen uint64
	for args.More() {
		at := slices.IndexFunc(known, args.Flag)
		if at < 0 {
			return complaint(string(words.CString((*args)[0])), words.Unknown)
		} else if at >= repeatable && seen>>at&1 != 0 {
			return complaint(known[at], pipeline.Repeated)
		}
		if err := take(known[at]); err != nil {
			return err
		}
		seen |= 1 << at
	}
	return nil
}

// slice takes n arguments.
func slice(args *words.Cursor, n int64, clause string) (words.Cursor, error) {
	all := *args
	if n > int64(len(all)) {
		return nil, failure.Syntax.Errorf("Not enough arguments in %s, specified %d but provided only %d", clause, n, len(all))
	}
	*args = all[n:]
	return all[:n], nil
}

// FILTER query, or FILTER count query [POLICY ADHOC|BATCHES] [BATCH_SIZE size]
func (r *hybridRequest) parseFilter(args *words.Cursor) error {
	n, err := args.Int(0, math.MaxUint32)
	if err == words.Missing {
		return failure.ParseArgs.Error("Missing argument count for FILTER")
	} else if err != nil {
		n = 1
	}
	own, err := slice(args, n, "FILTER")
	if err != nil {
		return err
	} else if r.filter, err = own.Bytes(); err != nil {
		return failure.ParseArgs.Error("Missing filter-expression for FILTER")
	}
	return options(&own, []string{"POLICY", "BATCH_SIZE"}, 0, func(name string) error {
		value, err := own.Text()
		switch a := (query.Attribute{Name: "HYBRID_POLICY", Value: strings.ToUpper(value)}); {
		case err != nil:
			return complaint(name, err)
		case name == "BATCH_SIZE":
			r.similarity.Tuning = append(r.similarity.Tuning, query.Attribute{Name: name, Value: value})
		case a.Value == "ADHOC":
			a.Value = "ADHOC_BF"
			fallthrough
		case a.Value == "BATCHES":
			r.similarity.Tuning = append(r.similarity.Tuning, a)
		default:
			return complaint(name, invalidValue)
		}
		return nil
	})
}

// COMBINE RRF|LINEAR count name value [name value ...]
func (r *hybridRequest) parseCombine(args *words.Cursor) error {
	if !args.More() {
		return complaint("COMBINE", words.Missing)
	}
	method, known := option(args, "RRF", "LINEAR"), []string{"WINDOW", "YIELD_SCORE_AS", "CONSTANT"}
	if r.linear = method == "LINEAR"; r.linear {
		known = append(known[:2], "ALPHA", "BETA")
	}
	n, err := args.Int(0, math.MaxUint32)
	switch {
	case method == "":
		return complaint("COMBINE", invalidValue)
	case err == words.Missing:
		return failure.ParseArgs.Errorf("Missing %s argument count", method)
	case err != nil:
		return failure.ParseArgs.Errorf("Invalid %s argument count, error: %v", method, err)
	case n == 0:
		return failure.ParseArgs.Errorf("Explicitly specifying %s requires at least one argument, argument count must be positive", method)
	case n%2 != 0:
		return failure.ParseArgs.Errorf("%s expects pairs of key value arguments, argument count must be an even number", method)
	}
	own, err := slice(args, n, method)
	var weighted [2]bool
	err = cmp.Or(err, options(&own, known, 0, func(name string) (err error) {
		switch name {
		case "WINDOW":
			if n, err = own.Int(math.MinInt64, math.MaxInt64); err == nil && n < 1 {
				err = words.Problem("Value below minimum")
			}
			r.window = int(n)
		case "YIELD_SCORE_AS":
			r.combinedName, err = takeName(&own)
		case "CONSTANT":
			r.constant, err = own.FloatOrBlank()
		default:
			side := slices.Index(known[2:], name)
			r.weights[side], err = own.FloatOrBlank()
			weighted[side] = true
		}
		return complaint(name, err)
	}))
	if err == nil && weighted[bySearch] != weighted[byVector] {
		return failure.Syntax.Errorf("Missing value for %s", known[2+slices.Index(weighted[:], false)])
	}
	return err
}

var laterOptions = [...]string{"LOAD", "APPLY", // these two may repeat
	"FILTER", "GROUPBY", "SORTBY", "LIMIT", "NOSORT", "COMBINE", "PARAMS", "TIMEOUT", "FORMAT", "DIALECT", "EXPLAINSCORE", "WITHCURSOR"}

func (r *hybridRequest) parseRest(all words.Cursor) error {
	args := all
	err := options(&args, laterOptions[:], 2, func(name string) error {
		// The shared parsers begin at the option's name.
		named := all[len(all)-len(args)-1:]
		switch name {
		case "COMBINE":
			return r.parseCombine(&args)
		case "NOSORT":
			r.steps.NoSort = true
			return nil
		case "TIMEOUT":
			timeout, err := args.Int(math.MinInt64, math.MaxInt64)
			r.Plan.Timeout = int(max(timeout, 0))
			return complaint(name, err)
		case "FORMAT":
			if !args.More() {
				return complaint(name, words.Missing)
			} else if option(&args, "STRING", "EXPAND") == "" { // which Redis does not heed
				return complaint(name, invalidValue)
			}
			return nil
		case "DIALECT":
			return errDialect
		case "EXPLAINSCORE":
			return failure.ParseArgs.Error("EXPLAINSCORE is not yet supported by FT.HYBRID")
		case "WITHCURSOR":
			return r.takeCursor(&args)
		}
		err := checkCount(name, args)
		if args = named; err == nil && name == "PARAMS" {
			_, err = r.Take(&args)
		} else if err == nil {
			_, err = r.steps.Take(&args)
		}
		return err
	})
	if err == nil && r.steps.NoSort && r.steps.SortsFirst() {
		return failure.ParseArgs.Error("NOSORT is not allowed with SORTBY")
	}
	return err
}

// checkCount makes FT.HYBRID's own complaints of an option that it shares with FT.AGGREGATE.
func checkCount(name string, args words.Cursor) error {
	switch name {
	case "APPLY", "FILTER":
		_, err := args.Bytes()
		return complaint(name, err)
	case "LIMIT":
		if len(args) < 2 {
			return complaint(name, pipeline.TooFew)
		} else if _, err := args.Int(0, math.MaxInt64); err != nil {
			return failure.ParseArgs.Error("LIMIT offset must be a non-negative integer")
		} else if _, err := args.Int(0, math.MaxInt64); err != nil {
			return failure.ParseArgs.Error("LIMIT count must be a non-negative integer")
		}
	case "LOAD":
		switch n, err := args.Int(1, math.MaxUint32); {
		case err == words.Missing:
			return complaint(name, err)
		case err != nil && !args.Flag("*"):
			return failure.ParseArgs.Error("Bad arguments for LOAD: Expected number of fields or `*`")
		case n > int64(len(args)):
			return failure.ParseArgs.Error("Not enough arguments for LOAD")
		}
	default:
		_, err := pipeline.TakeCount(&args, math.MaxUint32)
		return complaint(name, err)
	}
	return nil
}
