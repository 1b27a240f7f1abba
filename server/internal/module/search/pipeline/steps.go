package pipeline

import (
	"math"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// The limits on a request.
const (
	MaxSteps    = 1024
	MaxColumns  = 4096 // of the rows up to a GROUPBY, or from one to the next
	maxSortKeys = 8
)

// DefaultLimit is how many rows a SORTBY gives unless it is told.
const DefaultLimit = 10

// Steps are what a request asks to be done with its matches. They share its bytes.
type Steps struct {
	// MaxOffset and MaxLimit bound LIMIT's arguments.
	MaxOffset, MaxLimit int
	// Unstable allows the reducer COLLECT.
	Unstable bool
	// Hybrid says that they are FT.HYBRID's. A property needs its @, and the rows go by score unless there is SORTBY or NoSort.
	Hybrid, NoSort bool
	// Count is WITHCOUNT: every match is counted before the first row is returned.
	Count bool
	// CountOnly says that there was a LIMIT 0 0.
	CountOnly bool

	list  []step
	loads []*load // of FT.HYBRID, which come before all else
	// arranged is the SORTBY and LIMIT since the last GROUPBY. They make one step, which stands where the first did.
	arranged *arrange
	grouped  bool
}

// A step adds its stages to a pipeline.
type step interface {
	build(*builder) error
}

type load struct {
	all    bool
	fields words.Cursor
}

type apply struct {
	text, name string
	filter     bool
}

type arrange struct {
	keys          []sortKey
	offset, limit int
	byScore       bool // if it has no keys
	limited       bool // by LIMIT, and not by MAX
}

type sortKey struct {
	name       string
	column     int
	descending bool
}

type groupBy struct {
	keys     words.Cursor
	reducers []reduce
}

type reduce struct {
	function, name string
	args           words.Cursor
}

func text(arg []byte) string { return nocopy.String(words.CString(arg)) }

// property is a name without its @.
func property(arg []byte) string { return strings.TrimPrefix(text(arg), "@") }

// Take takes the next step, and reports whether there was one.
func (s *Steps) Take(args *words.Cursor) (took bool, err error) {
	switch {
	case args.Flag("LOAD"):
		err = s.takeLoad(args)
	case args.Flag("APPLY"):
		err = s.takeApply(args, false)
	case args.Flag("FILTER"):
		err = s.takeApply(args, true)
	case args.Flag("GROUPBY"):
		err = s.takeGroupBy(args)
	default:
		return s.TakeOrder(args)
	}
	if err == nil && len(s.list)+len(s.loads) > MaxSteps {
		err = failure.LimitOver.Errorf("Query has more than %d steps", MaxSteps)
	}
	return true, err
}

// TakeOrder is Take for SORTBY and LIMIT alone.
func (s *Steps) TakeOrder(args *words.Cursor) (took bool, err error) {
	switch {
	case args.Flag("SORTBY"):
		return true, s.takeSortBy(args)
	case args.Flag("LIMIT"):
		return true, s.takeLimit(args)
	}
	return false, nil
}

// Page returns the last LIMIT, or the default.
func (s *Steps) Page() (offset, limit int) {
	if a := s.arranged; a != nil && a.limited {
		return a.offset, a.limit
	}
	return 0, DefaultLimit
}

// FirstSort returns the first property of a SORTBY of the matches themselves, and how many it was told to keep.
func (s *Steps) FirstSort() (name string, size int) {
	if name, sorted := s.SortedBy(); sorted && !s.grouped {
		return name, s.arranged.offset + s.arranged.limit
	}
	return "", 0
}

// Grouped reports whether there is a GROUPBY.
func (s *Steps) Grouped() bool { return s.grouped }

// SortedBy returns the first property of the last SORTBY, if there is one after any GROUPBY.
func (s *Steps) SortedBy() (name string, sorted bool) {
	if s.arranged == nil || len(s.arranged.keys) == 0 {
		return "", false
	}
	return s.arranged.keys[0].name, true
}

func (s *Steps) takeLoad(args *words.Cursor) error {
	if args.Flag("*") {
		s.addLoad(&load{all: true})
		return nil
	}
	fields, err := args.CountedOrBlank()
	if err == words.Malformed {
		return failure.ParseArgs.Error("Bad arguments for LOAD: Expected number of fields or `*`")
	} else if err != nil {
		return words.Bad("LOAD", err)
	}
	s.addLoad(&load{fields: fields})
	return nil
}

func (s *Steps) addLoad(l *load) {
	if s.Hybrid {
		s.loads = append(s.loads, l)
	} else {
		s.list = append(s.list, l)
	}
}

func (s *Steps) takeApply(args *words.Cursor, filter bool) error {
	source, err := args.Bytes()
	if err != nil {
		return words.Bad("APPLY/FILTER", err)
	}
	name := source
	if !filter && args.Flag("AS") {
		if name, err = args.Bytes(); err != nil {
			return failure.ParseArgs.Error("AS needs argument")
		}
	}
	s.list = append(s.list, &apply{text: nocopy.String(source), name: text(name), filter: filter})
	return nil
}

func (s *Steps) arrange() *arrange {
	if s.arranged == nil {
		s.arranged = &arrange{byScore: s.Hybrid}
		s.list = append(s.list, s.arranged)
	}
	return s.arranged
}

func (s *Steps) takeLimit(args *words.Cursor) error {
	offset, limit, err := args.Limit(s.MaxOffset, s.MaxLimit)
	if err != nil {
		return err
	}
	a := s.arrange()
	a.offset, a.limit, a.limited, s.CountOnly = offset, limit, true, s.CountOnly || limit == 0
	return nil
}

func (s *Steps) takeSortBy(args *words.Cursor) error {
	a := s.arrange()
	if a.keys != nil {
		return failure.ParseArgs.Error("Multiple SORTBY steps are not allowed. Sort multiple fields in a single step")
	}
	keys, err := args.CountedOrBlank()
	if err != nil {
		return words.Bad("SORTBY", err)
	}
	for _, arg := range keys {
		switch descending := words.Is(arg, "DESC"); {
		case strings.HasPrefix(text(arg), "@") && len(a.keys) == maxSortKeys:
			return failure.LimitOver.Errorf("Cannot sort by more than %d fields", maxSortKeys)
		case strings.HasPrefix(text(arg), "@"):
			a.keys = append(a.keys, sortKey{name: property(arg)})
		case descending || words.Is(arg, "ASC"):
			if len(a.keys) > 0 {
				a.keys[len(a.keys)-1].descending = descending
			}
		case s.Hybrid:
			return missingPrefix(arg, "SORTBY")
		default:
			return failure.ParseArgs.Errorf("MISSING ASC or DESC after sort field (%s)", text(arg))
		}
	}
	if !s.Hybrid && args.Flag("MAX") {
		limit, err := args.Int(0, math.MaxUint32)
		if err != nil {
			return words.Bad("MAX", words.Malformed)
		}
		a.limit = int(limit)
	}
	return nil
}

func missingPrefix(arg []byte, option string) error {
	return failure.ParseArgs.Errorf("Missing prefix: name requires '@' prefix, JSON path require '$' prefix, got: %s in %s", text(arg), option)
}

func (s *Steps) takeGroupBy(args *words.Cursor) error {
	keys, err := args.CountedOrBlank()
	if err == words.OutOfBounds { // Redis reads keys until they run out
		keys, err = (*args)[1:], words.Missing
	}
	for _, key := range keys {
		if name := text(key); !strings.HasPrefix(name, "@") {
			return failure.ParseArgs.Errorf("Bad arguments for GROUPBY: Unknown property `%s`. Did you mean `@%s`?", name, name)
		}
	}
	if err != nil {
		return words.Bad("GROUPBY", err)
	}
	g := &groupBy{keys: keys}
	for args.Flag("REDUCE") {
		r, err := s.takeReduce(args)
		if err != nil {
			return err
		}
		g.reducers = append(g.reducers, r)
	}
	s.list, s.arranged, s.grouped = append(s.list, g), nil, true
	return nil
}

func (s *Steps) takeReduce(args *words.Cursor) (r reduce, err error) {
	function, err := args.Bytes()
	if err != nil {
		if !s.Hybrid {
			err = words.Problem("SUCCESS")
		}
		return r, words.Bad("REDUCE", err)
	}
	r.function = text(function)
	if r.args, err = args.CountedOrBlank(); err != nil {
		return r, words.Bad(r.function, err)
	}
	if args.Flag("AS") {
		name, err := args.Bytes()
		if err != nil {
			return r, words.Bad("AS", err)
		}
		r.name = text(name)
		return r, nil
	}
	name := append([]byte("__generated_alias"), r.function...)
	for i, arg := range r.args {
		if i > 0 {
			name = append(name, ',')
		}
		name = append(name, strings.TrimLeft(text(arg), "@")...)
	}
	for i, c := range name {
		if 'A' <= c && c <= 'Z' {
			name[i] += 'a' - 'A'
		}
	}
	r.name = nocopy.String(name)
	return r, nil
}
