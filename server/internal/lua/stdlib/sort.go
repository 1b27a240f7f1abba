package stdlib

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/lua"
)

// plainSorter sorts strings or numbers in their natural order, where equal elements cannot be told
// apart and any algorithm will do. It orders by 64-bit keys a byte at a time, and compares only on ties.
type plainSorter struct{ scratch []keyed }

type keyed struct {
	key   uint64
	value lua.Value
}

const (
	keyedSize   = 24
	keptScratch = 1 << 14
	smallRun    = 24 // insertion sort wins below this
)

// sort is table.sort.
func (p *plainSorter) sort(l *lua.State) int {
	t := l.CheckTable(1)
	s := sorter{l: l, table: t}
	n := t.Len()
	if !l.Arg(2).IsNil() {
		s.order = l.CheckFunction(2)
	} else if n > 1 && n <= len(t.Array()) && p.trySort(l, t.Array()[:n]) {
		return 0
	}
	s.sort(1, n)
	return 0
}

// trySort reports false, having changed nothing, if the values are not all strings or all plain numbers.
func (p *plainSorter) trySort(l *lua.State, values []lua.Value) bool {
	n, scratch := len(values), p.scratch
	if len(scratch) < 2*n {
		l.Charge(2 * n * keyedSize)
		if scratch = make([]keyed, 2*n); n <= keptScratch {
			p.scratch = scratch
		}
	}
	items := scratch[:n]
	defer clear(scratch[:2*n])
	shared := sharedPrefix(values)
	for i, v := range values {
		items[i].value = v
		switch f := v.Float(); {
		case v.IsString() && values[0].IsString():
			var head [8]byte
			copy(head[:], v.Str()[shared:])
			items[i].key = binary.BigEndian.Uint64(head[:])
		case !values[0].IsNumber() || math.IsNaN(f) || f == 0 && math.Signbit(f):
			return false
		case f < 0:
			items[i].key = ^math.Float64bits(f)
		default:
			items[i].key = math.Float64bits(f) | 1<<63
		}
	}
	radixSort(l, items, scratch[n:2*n], 56)
	for i := range items {
		values[i] = items[i].value
	}
	return true
}

// sharedPrefix returns how many bytes all the strings start with, up to a limit that keeps it cheap.
func sharedPrefix(values []lua.Value) int {
	first := values[0].Str()
	n := min(len(first), 256)
	for _, v := range values {
		for !strings.HasPrefix(v.Str(), first[:n]) {
			n--
		}
	}
	return n
}

// radixSort orders items whose keys agree above the byte at shift.
func radixSort(l *lua.State, items, spare []keyed, shift int) {
	l.Spend(len(items) >> 2)
	if len(items) < smallRun {
		for i := 1; i < len(items); i++ {
			item, j := items[i], i
			for ; j > 0 && (item.key < items[j-1].key || item.key == items[j-1].key && compareTied(l, item, items[j-1]) < 0); j-- {
				items[j] = items[j-1]
			}
			items[j] = item
		}
		return
	}
	if shift < 0 {
		slices.SortFunc(items, func(a, b keyed) int { return compareTied(l, a, b) })
		return
	}
	var ends [256]int32
	for i := range items {
		ends[byte(items[i].key>>shift)]++
	}
	total := int32(0)
	for b, count := range ends {
		ends[b], total = total, total+count
	}
	for _, item := range items {
		at := &ends[byte(item.key>>shift)]
		spare[*at] = item
		*at++
	}
	copy(items, spare)
	start := int32(0)
	for _, end := range ends {
		if end-start > 1 {
			radixSort(l, items[start:end], spare, shift-8)
		}
		start = end
	}
}

func compareTied(l *lua.State, a, b keyed) int {
	l.Spend(1 + len(a.value.Str())>>8)
	return strings.Compare(a.value.Str(), b.value.Str())
}

// sorter is the median-of-three quicksort of the textbooks, with the pivot kept next to the end. An order function sees
// each comparison, and they decide where ties end up, so the transcript script-libraries.txt pins their sequence.
type sorter struct {
	l     *lua.State
	table *lua.Table
	order lua.Value
}

func (s *sorter) less(a, b lua.Value) bool {
	if s.order.IsNil() {
		s.l.Spend(1)
		return s.l.Less(a, b)
	}
	return s.l.Call1(s.order, a, b).IsTrue()
}

func (s *sorter) swap(i, j int) {
	a, b := s.table.At(i), s.table.At(j)
	s.table.SetAt(s.l, i, b)
	s.table.SetAt(s.l, j, a)
}

// arrange swaps two elements if they are out of order.
func (s *sorter) arrange(i, j int) bool {
	wrong := s.less(s.table.At(j), s.table.At(i))
	if wrong {
		s.swap(i, j)
	}
	return wrong
}

func (s *sorter) sort(low, high int) {
	for low < high {
		if s.arrange(low, high); high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !s.arrange(low, middle) {
			s.arrange(middle, high)
		}
		if high-low == 2 {
			return
		}
		// Recurse into the smaller side, which bounds the depth.
		if split := s.partition(low, middle, high); split-low < high-split {
			s.sort(low, split-1)
			low = split + 1
		} else {
			s.sort(split+1, high)
			high = split - 1
		}
	}
}

// partition returns where the element at middle belongs, with the lesser ones moved before it.
func (s *sorter) partition(low, middle, high int) int {
	pivot := s.table.At(middle)
	s.swap(middle, high-1)
	for i, j := low+1, high-2; ; i, j = i+1, j-1 {
		for ; s.less(s.table.At(i), pivot); i++ {
			s.checkBound(i <= high)
		}
		for ; s.less(pivot, s.table.At(j)); j-- {
			s.checkBound(j >= low)
		}
		if j < i {
			s.swap(high-1, i)
			return i
		}
		s.swap(i, j)
	}
}

func (s *sorter) checkBound(within bool) {
	if !within {
		s.l.Errorf("invalid order function for sorting")
	}
}
