package aggregate

import (
	"cmp"
	"math"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/pipeline"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// A request is FT.AGGREGATE's arguments. It shares their bytes.
type request struct {
	find.Options
	text  []byte
	steps pipeline.Steps

	addScores bool
	// These two are what a cluster's coordinator asks of its shards: numbers as errors, and sort keys beside each row.
	typedNumbers bool
	required     words.Cursor

	cursorOptions
}

// cursorOptions are WITHCURSOR's.
type cursorOptions struct {
	withCursor     bool
	count, maxIdle int
}

const defaultCursorCount = 1000

func readOptions(c *engine.Call, o *find.Options, args words.Cursor) error {
	var r request
	err := r.parse(c, args)
	*o = r.Options
	return err
}

// parse reads the query and all that follows it. Most options must come before the first LOAD, APPLY, FILTER or GROUPBY.
func (r *request) parse(c *engine.Call, all words.Cursor) error {
	*r = request{}
	if r.Reset(c); !all.More() {
		return failure.ParseArgs.Error("No query string provided")
	}
	r.text, r.steps = all[0], pipeline.Steps{
		MaxOffset: settings.MaxSearchResults(c.Config), MaxLimit: settings.MaxAggregateResults(c.Config), Unstable: settings.UnstableFeatures(c.Config),
	}
	args := all[1:]
	for took := true; took && args.More(); {
		var err error
		if took, err = r.takeEarly(&args); !took {
			took, err = r.takeAnywhere(&args)
		}
		if err != nil {
			return err
		}
	}
	for args.More() {
		took, err := r.steps.Take(&args)
		if !took {
			took, err = r.takeAnywhere(&args)
		}
		if err != nil {
			return err
		} else if !took {
			return find.Unknown(all, args)
		}
	}
	return r.checkCursor()
}

func (r *request) checkCursor() error {
	if r.steps.Count && r.withCursor {
		return failure.ParseArgs.Error("FT.AGGREGATE does not support using WITHCOUNT and WITHCURSOR together")
	}
	return nil
}

func unsupported(option string) error {
	return failure.ParseArgs.Errorf("%s is not supported on FT.AGGREGATE", option)
}

func (r *request) takeEarly(args *words.Cursor) (bool, error) {
	switch word := (*args)[0]; {
	case args.Flag("ADDSCORES"):
		r.addScores = true
		return true, nil
	case args.Flag("HIGHLIGHT"):
		return true, unsupported("HIGHLIGHT")
	case args.Flag("SUMMARIZE"):
		return true, unsupported("SUMMARIZE")
	case args.Flag("RETURN"):
		if _, err := args.CountedOrBlank(); err != nil {
			return true, words.Bad("RETURN", err)
		}
		return true, unsupported("RETURN")
	case words.Is(word, "WITHCOUNT"), words.Is(word, "WITHOUTCOUNT"):
		r.steps.Count = words.Is(word, "WITHCOUNT")
	}
	return r.Take(args)
}

func (r *request) takeAnywhere(args *words.Cursor) (took bool, err error) {
	for _, option := range [...]string{"DIALECT", "PARAMS", "TIMEOUT", "FORMAT", "BM25STD_TANH_FACTOR", "WITHRAWIDS"} {
		if words.Is((*args)[0], option) {
			return r.Take(args)
		}
	}
	switch {
	case args.Flag("WITHCURSOR"):
		r.withCursor = true
		return true, cmp.Or(r.checkCursor(), r.takeCursor(args))
	case args.Flag("_NUM_SSTRING"):
		r.typedNumbers = true
		return true, nil
	case args.Flag("_REQUIRED_FIELDS"):
		if r.required, err = args.CountedOrBlank(); err != nil {
			err = words.Bad("_REQUIRED_FIELDS", err)
		}
		return true, err
	}
	return r.steps.TakeOrder(args)
}

func (r *cursorOptions) takeCursor(args *words.Cursor) error {
	for r.withCursor, r.count = true, cmp.Or(r.count, defaultCursorCount); ; {
		option, into := "COUNT", &r.count
		if args.Flag("MAXIDLE") {
			option, into = "MAXIDLE", &r.maxIdle
		} else if !args.Flag("COUNT") {
			return nil
		}
		n, err := args.Int(1, math.MaxUint32)
		if err != nil {
			return words.Bad(option, err)
		}
		*into = int(n)
	}
}
