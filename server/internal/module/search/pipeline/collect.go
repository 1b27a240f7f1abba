package pipeline

import (
	"math"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

const maxCollected = schema.MaxFields + 1

// collect is the reducer COLLECT, which lists a group's rows as maps.
type collect struct {
	table         *table
	columns       []int // nil for all
	keys          []sortKey
	offset, limit int
	groups        []ranking // without keys, just lists
	store         store
}

func badCollect(word string, problem error) error {
	return words.Bad("COLLECT: "+word, problem)
}

// COLLECT FIELDS *|count field ... [SORTBY count field [ASC|DESC] ...] [LIMIT offset count]
func (a *arguments) collect() (reducer, error) {
	if !a.steps.Unstable {
		return nil, failure.QueryBad.Error("`COLLECT` is unavailable when `ENABLE_UNSTABLE_FEATURES` is off. " +
			"Enable it with `CONFIG SET search-enable-unstable-features yes`")
	}
	if !a.Flag("FIELDS") {
		return nil, badCollect("FIELDS", words.Problem("Required positional argument missing or out of order"))
	}
	s := &collect{table: a.table}
	err := a.collectFields(s)
	for err == nil && a.More() {
		switch word := text(a.Cursor[0]); {
		case a.Flag("SORTBY"):
			err = a.collectOrder(s)
		case a.Flag("LIMIT"):
			err = a.collectLimit(s)
		default:
			err = badCollect(word, words.Unknown)
		}
	}
	if s.limit == 0 && s.keys != nil {
		s.limit = DefaultLimit
	} else if s.limit == 0 {
		s.limit = a.steps.MaxLimit
	}
	return s, err
}

func (a *arguments) collectFields(s *collect) error {
	if a.Flag("*") {
		return nil
	}
	blank := a.More() && len(a.Cursor[0]) == 0
	switch n, err := a.Int(math.MinInt64, math.MaxInt64); {
	case err == words.Missing:
		return badCollect("FIELDS", words.Missing)
	case err != nil || blank:
		return failure.ParseArgs.Error("Expected number of fields or `*` after FIELDS")
	case n < 1 || n > maxCollected:
		return failure.LimitOver.Errorf("FIELDS count must be in [1, %d]", maxCollected)
	case n > int64(len(a.Cursor)):
		return failure.ParseArgs.Error("Not enough arguments were provided based on argument count for FIELDS")
	default:
		for range n {
			in, err := a.inputOf("FIELDS")
			if err != nil {
				return err
			}
			if !slices.Contains(s.columns, in.column) {
				s.columns = append(s.columns, in.column)
			}
		}
		return nil
	}
}

// The complaints that COLLECT and FT.HYBRID share.
const (
	Repeated words.Problem = "Argument specified multiple times"
	TooFew   words.Problem = "Not enough arguments were provided"
)

// TakeCount takes a count of the arguments after it, from 1 to most, with the complaints of COLLECT and FT.HYBRID.
func TakeCount(args *words.Cursor, most int64) (int, error) {
	switch n, err := args.Int(0, math.MaxUint32); {
	case err != nil:
		return 0, words.Problem("Failed to parse the argument count")
	case n < 1 || n > most:
		return 0, words.Problem("Invalid argument count")
	case n > int64(len(*args)):
		return 0, TooFew + " based on argument count"
	default:
		return int(n), nil
	}
}

func (a *arguments) collectOrder(s *collect) error {
	if s.keys != nil {
		return badCollect("SORTBY", Repeated)
	}
	n, err := TakeCount(&a.Cursor, 2*maxSortKeys)
	if err != nil {
		return badCollect("SORTBY", err)
	}
	for end := len(a.Cursor) - n; len(a.Cursor) > end; {
		if len(s.keys) == maxSortKeys {
			return failure.LimitOver.Errorf("SORTBY exceeds maximum of %d fields", maxSortKeys)
		}
		if name := text(a.Cursor[0]); !strings.HasPrefix(name, "@") {
			return failure.ParseArgs.Errorf("Missing prefix: name requires '@' prefix (%s)", name)
		}
		in, err := a.input()
		if err != nil {
			return err
		}
		s.keys = append(s.keys, sortKey{column: in.column, descending: len(a.Cursor) > end && !a.Flag("ASC") && a.Flag("DESC")})
	}
	return nil
}

func (a *arguments) collectLimit(s *collect) error {
	if s.limit != 0 {
		return badCollect("LIMIT", Repeated)
	} else if len(a.Cursor) < 2 {
		return badCollect("LIMIT", TooFew)
	}
	const most = 1 << 31
	offset, err := a.Int(0, math.MaxInt64)
	limit, limitErr := a.Int(1, math.MaxInt64)
	switch {
	case err != nil:
		return failure.ParseArgs.Error("LIMIT offset must be a non-negative integer")
	case limitErr != nil:
		return failure.ParseArgs.Error("LIMIT count must be a positive integer")
	case offset > most:
		return failure.LimitOver.Errorf("LIMIT offset exceeds maximum of %d", int64(most))
	case limit > most:
		return failure.LimitOver.Errorf("LIMIT count exceeds maximum of %d", int64(most))
	}
	s.offset, s.limit = int(offset), int(limit)
	return nil
}

func (s *collect) grow() int {
	s.groups = append(s.groups, ranking{keys: s.keys, size: s.offset + s.limit})
	return 64
}

func (s *collect) add(group int, r *Row) (bytes int) {
	if g := &s.groups[group]; s.keys != nil {
		bytes, _ = g.offer(r, &s.store)
	} else if len(g.heap) < g.size {
		g.heap, bytes = append(g.heap, s.store.keep(r)), r.size()
	}
	return 3 * bytes // each value will be in a map too, beside its name
}

func (s *collect) result(group int) expr.Value {
	g := &s.groups[group]
	rows := g.heap
	if s.keys != nil {
		rows = make([]*Row, g.len())
		for i := range rows {
			rows[len(rows)-1-i] = g.popWorst()
		}
	}
	rows = rows[min(s.offset, len(rows)):]
	maps := make([]expr.Value, len(rows))
	for i, r := range rows {
		items := make([]expr.Value, 0, 2*len(s.columns))
		add := func(name string, v expr.Value) bool {
			if v.Kind() != expr.KindMissing {
				items = append(items, expr.String(name), v)
			}
			return true
		}
		if s.columns == nil {
			s.table.fields(r, add)
		}
		for _, at := range s.columns {
			add(s.table.columns[at].name, r.values[at])
		}
		maps[i] = expr.Map(items)
	}
	return expr.Array(maps)
}
