package suggestion

import (
	"math"

	"github.com/understudy-db/understudy/internal/levenshtein"
)

// A Match is a suggestion that a Search found. Its score is the stored one, lessened by how far it is from what was typed.
type Match struct {
	Text    []byte
	Score   float32
	Payload string
}

// A Search finds the best completions of a prefix. The zero value is ready, and using one again makes no garbage.
type Search struct {
	trie  *Trie
	word  levenshtein.Word
	bytes int // in the prefix
	most  int

	path []byte
	best []Match // a heap, the worst first
}

// A place is how the letters so far compare with the prefix.
type place struct {
	row     levenshtein.Row
	letters int
	matches bool
	edited  bool // no beginning of them is just the prefix
	same    bool // they could still be the prefix itself
}

// Run returns the best suggestions that begin with the prefix in any case, or if fuzzy with something one edit from it.
// They come best first, and are valid until the next Run.
func (s *Search) Run(t *Trie, prefix []byte, fuzzy bool, most int) []Match {
	s.trie, s.bytes, s.most, s.best = t, len(prefix), most, s.best[:0]
	s.word = levenshtein.Word{Letters: AppendLetters(s.word.Letters[:0], prefix)}
	for i, c := range s.word.Letters {
		s.word.Letters[i] = fold(c)
	}
	start := place{same: true, edited: fuzzy}
	if fuzzy {
		s.word.Limit = 1
	}
	if start.row = s.word.Start(); t.entries > 0 {
		s.visit(*t.at(0), start)
	}
	s.trie = nil
	for last := len(s.best) - 1; last > 0; last-- {
		s.best[0], s.best[last] = s.best[last], s.best[0]
		sink(s.best[:last])
	}
	return s.best
}

func (s *Search) visit(n node, p place) {
	label := n.label()
	for i := 0; i < len(label); {
		var c rune
		if c, i = letterAt(label, i); !s.step(&p, c) {
			return
		}
	}
	s.path = append(s.path, label...)
	if n.entry && p.matches {
		score := n.score
		if p.same && p.letters == len(s.word.Letters) {
			score = math.MaxInt32
		}
		s.offer(s.lessen(score, p.edited, p.letters), n.payload())
	}
	for _, child := range n.children {
		if len(s.best) < s.most || s.promises(child, &p) {
			s.visit(s.trie.child(&n, child), p)
		}
	}
	s.path = s.path[:len(s.path)-len(label)]
}

// promises reports whether anything beneath a child may displace the worst match.
// As in Redis, the prefix itself is passed over if its stored score is too low.
func (s *Search) promises(child edge, p *place) bool {
	worst := s.best[0].Score
	if p.letters < len(s.word.Letters) {
		return child.best >= worst
	}
	return child.best >= worst && s.lessen(max(child.best, 0), p.edited && !p.row.Alive, max(p.letters+int(child.letters), s.bytes)) > worst
}

// step moves on by a letter, and reports whether anything from there on can match.
func (s *Search) step(p *place, c rune) bool {
	// Redis tells the prefix itself by comparing as many bytes as there are letters, though each has two.
	if word, compared := s.word.Letters, len(s.word.Letters)-2*p.letters; compared > 0 {
		p.same = p.same && (c == word[p.letters] || compared == 1 && byte(c) == byte(word[p.letters]))
	}
	if p.letters++; p.row.Alive {
		// Redis forgets that a beginning was near once two more letters have gone by that might have come nearer.
		_, wasNear := s.word.Distance(&p.row)
		p.row = s.word.Next(&p.row, fold(c))
		d, near := s.word.Distance(&p.row)
		p.matches, p.edited = near || wasNear, p.edited && d > 0
	}
	return p.row.Alive || p.matches
}

// oneEdit is what an edit leaves of a score: e to the power of -2.
const oneEdit = 0.1353352832366127

func (s *Search) lessen(score float32, edited bool, letters int) float32 {
	if edited {
		score = float32(float64(score) * oneEdit)
	}
	return float32(float64(score) / math.Sqrt(float64(1+max(letters-s.bytes, s.bytes-letters))))
}

// offer keeps the entry at path if it is among the best so far.
func (s *Search) offer(score float32, payload string) {
	if len(s.best) == s.most {
		if !(score > s.best[0].Score) {
			return
		}
		last := len(s.best) - 1
		s.best[0], s.best[last] = s.best[last], s.best[0]
		s.best = s.best[:last]
		sink(s.best)
	}
	i := len(s.best)
	if i < cap(s.best) {
		s.best = s.best[:i+1]
	} else {
		s.best = append(s.best, Match{})
	}
	s.best[i] = Match{append(s.best[i].Text[:0], s.path...), score, payload}
	for ; i > 0 && s.best[i].Score <= s.best[(i-1)/2].Score; i = (i - 1) / 2 {
		s.best[i], s.best[(i-1)/2] = s.best[(i-1)/2], s.best[i]
	}
}

// sink moves the first of a heap down to its place.
func sink(heap []Match) {
	for i := 0; 2*i+1 < len(heap); {
		worse := 2*i + 1
		if worse+1 < len(heap) && heap[worse+1].Score < heap[worse].Score {
			worse++
		}
		if !(heap[worse].Score < heap[i].Score) {
			return
		}
		heap[i], heap[worse], i = heap[worse], heap[i], worse
	}
}
