package find

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/highlight"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// A request is FT.SEARCH's arguments. It shares their bytes.
type request struct {
	Options
	text []byte

	offset, limit int
	countOnly     bool // LIMIT 0 0

	sortBy             string
	sorted, descending bool

	returned  []returned // RETURN's fields, and those of HIGHLIGHT and SUMMARIZE, as they were first named
	loaded    []returned // LOAD's, which are wanted for sorting if they came before SORTBY
	explicit  bool       // there was a RETURN
	none      bool       // and the last one had no fields
	highlight highlight.Options
}

type returned struct {
	path, name string
	wanted     bool // RETURN named it
}

const (
	defaultLimit = 10
	// maxReturned bounds RETURN, whose names are compared one by one.
	maxReturned = 1 << 12
)

// parse reads the query and all that follows it.
func (r *request) parse(c *engine.Call, all words.Cursor) error {
	*r = request{limit: defaultLimit, returned: r.returned[:0]}
	r.Reset(c)
	if !all.More() {
		return failure.ParseArgs.Error("No query string provided")
	}
	r.text = all[0]
	for args := all[1:]; args.More(); {
		took, err := r.take(c, &args)
		if !took {
			took, err = r.Take(&args)
		}
		if !took {
			took, err = r.TakeFilter(&args, true)
		}
		if !took {
			took, err = r.takeHighlight(&args)
		}
		if err != nil {
			return err
		} else if !took {
			return Unknown(all, args)
		}
	}
	return nil
}

func (r *request) take(c *engine.Call, args *words.Cursor) (bool, error) {
	switch {
	case args.Flag("LIMIT"):
		return true, r.takeLimit(args, settings.MaxSearchResults(c.Config))
	case args.Flag("SORTBY"):
		return true, r.takeSortBy(args)
	case args.Flag("RETURN"):
		return true, r.takeReturn(args)
	case args.Flag("LOAD"):
		return true, r.takeLoad(args)
	case args.Flag("ADDSCORES"):
		return true, failure.ParseArgs.Error("ADDSCORES is not supported on FT.SEARCH")
	case args.Flag("WITHCURSOR"):
		return true, failure.ParseArgs.Error("WITHCURSOR is not supported on FT.SEARCH")
	}
	return false, nil
}

func (r *request) takeLimit(args *words.Cursor, most int) error {
	offset, limit, err := args.Limit(most, most)
	if err != nil {
		return err
	}
	r.offset, r.limit, r.countOnly = offset, limit, r.countOnly || limit == 0
	return nil
}

func (r *request) takeSortBy(args *words.Cursor) error {
	if r.sorted {
		return failure.ParseArgs.Error("Multiple SORTBY steps are not allowed")
	}
	name, err := args.Bytes()
	if err != nil {
		return failure.ParseArgs.Error("Bad SORTBY arguments")
	}
	r.sortBy, r.sorted = nocopy.String(words.CString(name)), true
	if r.descending = args.Flag("DESC"); !r.descending {
		args.Flag("ASC")
	}
	if args.Flag("MAX") {
		return failure.ParseArgs.Error("SORTBY MAX is not supported by FT.SEARCH")
	}
	return nil
}

func (r *request) takeReturn(args *words.Cursor) error {
	names, err := args.CountedOrBlank()
	if err != nil {
		return words.Bad("RETURN", err)
	}
	for i := range r.returned {
		r.returned[i].wanted = false
	}
	for r.explicit, r.none = true, len(names) == 0; names.More(); {
		f, err := r.takeField(&names, "RETURN")
		if err != nil {
			return err
		}
		r.name(f.path, f.name).wanted = true
	}
	return nil
}

// takeLoad reads FT.AGGREGATE's LOAD, which Redis lets FT.SEARCH have, though it does not say so.
func (r *request) takeLoad(args *words.Cursor) error {
	if args.Flag("*") {
		return nil
	}
	names, err := args.CountedOrBlank()
	if err != nil {
		return words.Bad("LOAD", err)
	}
	for names.More() {
		f, err := r.takeField(&names, "LOAD")
		if err != nil {
			return err
		}
		r.loaded = append(r.loaded, returned{strings.TrimPrefix(f.path, "@"), strings.TrimPrefix(f.name, "@"), !r.sorted})
	}
	return nil
}

// takeField reads a path, and perhaps AS and a name.
func (r *request) takeField(names *words.Cursor, option string) (f returned, err error) {
	path, _ := names.Bytes()
	name := path
	if names.Flag("AS") {
		if name, err = names.Bytes(); err != nil {
			return f, failure.ParseArgs.Errorf("%s path AS name - must be accompanied with NAME", option)
		} else if words.Is(name, "AS") {
			return f, failure.ParseArgs.Errorf("Alias for %s cannot be `AS`", option)
		}
	}
	if len(r.returned)+len(r.loaded) >= maxReturned {
		return f, failure.LimitOver.Errorf("%s exceeds maximum of %d", option, maxReturned)
	}
	return returned{path: nocopy.String(words.CString(path)), name: nocopy.String(words.CString(name))}, nil
}

// name finds or adds a field of the reply.
func (r *request) name(path, name string) *returned {
	i := slices.IndexFunc(r.returned, func(f returned) bool { return f.name == name })
	if i < 0 {
		i, r.returned = len(r.returned), append(r.returned, returned{path: path, name: name})
	}
	return &r.returned[i]
}

func (r *request) takeHighlight(args *words.Cursor) (bool, error) {
	named := len(r.highlight.Fields)
	took, err := r.highlight.Parse(args)
	if len(r.highlight.Fields) > maxReturned {
		return true, failure.LimitOver.Errorf("FIELDS exceeds maximum of %d", maxReturned)
	}
	for _, f := range r.highlight.Fields[named:] {
		r.name(f.Name, f.Name)
	}
	return took, err
}
