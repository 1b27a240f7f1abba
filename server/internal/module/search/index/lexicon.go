package index

import (
	"bytes"
	"iter"
	"slices"
	"sort"
)

// A lexicon is some of a dictionary's terms in order, with their names side by side. It does not change once it is made.
type lexicon struct {
	ids   []termID
	text  []byte
	ends  []int // of each name in text
	grams Set   // made by the first search for a piece; see blocksWith
}

func (l *lexicon) name(i int) []byte {
	start := 0
	if i > 0 {
		start = l.ends[i-1]
	}
	return l.text[start:l.ends[i]:l.ends[i]]
}

func (l *lexicon) add(id termID, name []byte) {
	l.text = append(l.text, name...)
	l.ids, l.ends = append(l.ids, id), append(l.ends, len(l.text))
}

func (l *lexicon) size() int { return 4*cap(l.ids) + cap(l.text) + 8*cap(l.ends) + 8*cap(l.grams) }

func merged(a, b *lexicon) lexicon {
	n := len(a.ids) + len(b.ids)
	l := lexicon{ids: make([]termID, 0, n), text: make([]byte, 0, len(a.text)+len(b.text)), ends: make([]int, 0, n)}
	for i, j := 0, 0; i+j < n; {
		if j == len(b.ids) || i < len(a.ids) && bytes.Compare(a.name(i), b.name(j)) < 0 {
			l.add(a.ids[i], a.name(i))
			i++
		} else {
			l.add(b.ids[j], b.name(j))
			j++
		}
	}
	return l
}

// order brings the lexicons up to date. New terms go into recent, which joins settled only once it has grown,
// so that a query after each new term does not cost O(terms).
func (d *Dictionary) order() {
	x := d.index
	if d.names.Len() == len(d.settled.ids)+len(d.recent.ids) {
		return
	}
	var added lexicon
	for ; int(d.listed) < x.terms.len; d.listed++ {
		if t := x.term(d.listed); t.owner == d.number {
			name, _ := d.names.Entry(t.name)
			added.add(d.listed, name)
		}
	}
	places := make([]int, len(added.ids))
	for i := range places {
		places[i] = i
	}
	slices.SortFunc(places, func(a, b int) int { return bytes.Compare(added.name(a), added.name(b)) })
	var sorted lexicon
	for _, i := range places {
		sorted.add(added.ids[i], added.name(i))
	}
	d.recent = merged(&d.recent, &sorted)
	if n := len(d.recent.ids); n*n > 16*len(d.settled.ids)+4096 {
		d.settled, d.recent = merged(&d.settled, &d.recent), lexicon{}
	}
}

// A lexicon's grams say which runs of two and three bytes each block of its terms may hold. They are gramRows sets of
// blocks, one after another, and a run has the row of its hash.
const (
	gramBlock = 32
	gramRows  = 1 << 10
	// fewTerms are quicker to read than to make grams for.
	fewTerms = 64 * gramBlock
)

// gramsOf yields the row of each run of two or three bytes.
func gramsOf(text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		row := func(gram uint32) int { return int(gram * 0x9e3779b1 >> 22) }
		for i := 1; i < len(text); i++ {
			pair := uint32(text[i-1])<<8 | uint32(text[i])
			if !yield(row(pair)) || i > 1 && !yield(row(1<<24|uint32(text[i-2])<<16|pair)) {
				return
			}
		}
	}
}

// blocksWith returns the blocks in which a term may hold a piece, or nil if any may.
func (l *lexicon) blocksWith(piece []byte) Set {
	if len(piece) < 2 || len(l.ids) < fewTerms {
		return nil
	}
	words := len(l.ids)/gramBlock/64 + 1
	if l.grams == nil {
		l.grams = make(Set, gramRows*words)
		for i := range l.ids {
			for row := range gramsOf(l.name(i)) {
				l.grams[row*words:].Add(DocID(i / gramBlock))
			}
		}
	}
	blocks := slices.Repeat(Set{^uint64(0)}, words)
	for row := range gramsOf(piece) {
		for i := range blocks {
			blocks[i] &= l.grams[row*words+i]
		}
	}
	return blocks
}

// A Sieve chooses terms. Each of its parts may be nil.
type Sieve struct {
	Prefix []byte
	// Piece is something that each term which passes Test holds.
	Piece []byte
	// Test reports whether it wants a name. If not, it may give a prefix of the name with which no wanted one begins.
	Test func(name []byte) (wanted bool, barren []byte)
}

// A sifting goes through one lexicon.
type sifting struct {
	*lexicon
	at, end int
	blocks  Set
}

func (l *lexicon) sift(s *Sieve) sifting {
	from := sort.Search(len(l.ids), func(i int) bool { return bytes.Compare(l.name(i), s.Prefix) >= 0 })
	c := sifting{lexicon: l, at: from, end: l.pass(from, s.Prefix)}
	if c.end-c.at > gramBlock {
		c.blocks = l.blocksWith(s.Piece)
	}
	c.settle(s)
	return c
}

// pass returns the first place from at whose name does not begin with prefix.
func (l *lexicon) pass(at int, prefix []byte) int {
	step := 1
	for ; at+step <= len(l.ids) && bytes.HasPrefix(l.name(at+step-1), prefix); step *= 2 {
		at += step
	}
	return at + sort.Search(min(step-1, len(l.ids)-at), func(i int) bool { return !bytes.HasPrefix(l.name(at+i), prefix) })
}

// settle moves to the first wanted term from the current one.
func (c *sifting) settle(s *Sieve) {
	for c.at < c.end && s.Test != nil {
		if block := DocID(c.at / gramBlock); c.blocks != nil && !c.blocks.Has(block) {
			c.at = int(min(int64(c.blocks.Seek(block))*gramBlock, int64(c.end)))
			continue
		}
		wanted, barren := s.Test(c.name(c.at))
		if wanted {
			return
		}
		if c.at++; barren != nil {
			c.at = c.pass(c.at, barren)
		}
	}
}

// Select yields the terms that a sieve chooses, in the order of their bytes. Among the text's terms are stems,
// synonym groups and sounds, each with the mark that package text gives it.
func (d *Dictionary) Select(s Sieve) iter.Seq2[[]byte, *Term] {
	return func(yield func([]byte, *Term) bool) {
		if d == nil {
			return
		}
		d.order()
		a, b := d.settled.sift(&s), d.recent.sift(&s)
		for a.at < a.end || b.at < b.end {
			c := &a
			if a.at >= a.end || b.at < b.end && bytes.Compare(b.name(b.at), a.name(a.at)) < 0 {
				c = &b
			}
			if t := d.index.term(c.ids[c.at]); t.docs > 0 && !yield(c.name(c.at), t) {
				return
			}
			c.at++
			c.settle(&s)
		}
	}
}

// Ascend is Select for the terms that begin with prefix.
func (d *Dictionary) Ascend(prefix []byte) iter.Seq2[[]byte, *Term] {
	return d.Select(Sieve{Prefix: prefix})
}
