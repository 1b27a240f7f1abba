package pipeline

import (
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
)

// MaxCombinations bounds the groups that one row joins when several of its keys are arrays.
const MaxCombinations = 1 << 20

// A grouper is a GROUPBY. Groups are numbered as they come, and each reducer keeps a slice of its states.
type grouper struct {
	*Pipeline
	from     stage
	table    *table
	keys     []int // columns of the rows that it reads
	reducers []reducer

	groups hashSet
	values []expr.Value // the keys of each group in turn
	chosen []expr.Value // those of the group that a row is joining
	joined int          // how many it has joined
	place  int          // in groups, of the next one to return
	row    Row
}

func (s *grouper) next() (*Row, error) {
	if s.row.values == nil {
		s.row.values, s.chosen = make([]expr.Value, len(s.table.columns)), make([]expr.Value, len(s.keys))
		if err := s.drain(s.from, s.take); err != nil {
			return nil, err
		}
		s.Total = s.groups.len()
	}
	group, found := s.groups.next(&s.place)
	if !found {
		return nil, nil
	}
	r, width := &s.row, len(s.keys)
	clear(r.values[copy(r.values, s.values[group*width:][:width]):])
	for i, reducer := range s.reducers {
		r.values[width+i] = reducer.result(group)
	}
	return r, nil
}

func (s *grouper) take(r *Row) error {
	s.row.Doc, s.joined = r.Doc, 0
	return s.choose(r, 0, 0)
}

// choose picks the values of the keys from the nth on. A row joins a group for each item of an array.
func (s *grouper) choose(r *Row, n int, hash uint64) error {
	for ; n < len(s.keys); n++ {
		v := r.values[s.keys[n]]
		if v.Kind() == expr.KindArray && len(v.Items()) > 0 {
			return s.chooseAmong(r, n, hash, v.Items())
		}
		if v.Kind() == expr.KindMissing || v.Kind() == expr.KindArray {
			v = expr.Null()
		}
		s.chosen[n], hash = v, hashValue(hash, v)
	}
	return s.join(r, hash)
}

func (s *grouper) chooseAmong(r *Row, n int, hash uint64, items []expr.Value) error {
	for _, item := range items {
		s.chosen[n] = item
		if err := s.choose(r, n+1, hashValue(hash, item)); err != nil {
			return err
		}
	}
	return nil
}

// join adds a row to a group. As in Redis, keys that have the same hash are the same.
func (s *grouper) join(r *Row, hash uint64) error {
	if s.joined++; s.joined > MaxCombinations {
		return failure.LimitOver.Errorf("A row belongs to more than %d groups", MaxCombinations)
	}
	bytes := 0
	group, added := s.groups.add(hash)
	if added {
		bytes = hashEntrySize
		for _, v := range s.chosen {
			s.values, bytes = push(s.values, v), bytes+expr.ValueSize+v.Size()
		}
		for _, reducer := range s.reducers {
			bytes += reducer.grow()
		}
	}
	for _, reducer := range s.reducers {
		bytes += reducer.add(group, r)
	}
	if err := s.Hold(bytes); err != nil {
		return err
	}
	return s.spend(1 + len(s.reducers))
}
