package plan

import (
	"math"
	"slices"
)

// A positionStack holds the positions of each part of a group in the current document.
type positionStack struct {
	all   []uint32
	lists [][]uint32
}

const (
	keptPositions = 4096
	// maxPositions bounds those of one document, which a query multiplies by naming a word again. Beyond it, time is up.
	maxPositions = 1 << 24
)

func (s positionStack) reset() positionStack {
	if cap(s.all)+cap(s.lists) > keptPositions {
		return positionStack{}
	}
	return s
}

// placed reports whether a node that has just matched is of a kind that has positions.
func (p *Plan) placed(n *node) bool {
	switch n = p.present(n); n.kind {
	case word:
		return !p.schema.NoOffsets
	case intersection, union:
		// In Redis, a group counts if it has a range or a distance, unless it has both and nothing else.
		// Shapes make no difference, except that a union of nothing else counts.
		var ranges, distances, others bool
		for _, part := range n.parts() {
			switch part = p.present(part); {
			case part.isTerm() || part.parts() != nil:
				return true
			case part.kind == numbers:
				ranges = true
			case part.kind == listed && part.source.Similarity != nil && part.source.Similarity.Yield != "":
				distances = true
			case part.kind != listed || part.source.Geometry == nil:
				others = true
			}
		}
		return ranges != distances || ranges && others || !ranges && !others && n.kind == union
	}
	return false
}

// gather returns the positions of those of the parts that have any, each in order. They are valid until its next call.
func (p *Plan) gather(parts []*node) [][]uint32 {
	// An option may hide a phrase that has yet to be probed, which would use the stack.
	for _, part := range parts {
		p.settle(part)
	}
	s := &p.positions
	s.all, s.lists = s.all[:0], s.lists[:0]
	for _, part := range parts {
		if !p.placed(part) {
			continue
		}
		start := len(s.all)
		if p.appendPositions(part); len(s.all) > maxPositions {
			p.TimedOut = true
			return nil
		} else if part.kind != word {
			slices.Sort(s.all[start:])
		}
		s.lists = append(s.lists, s.all[start:])
	}
	p.steps += len(s.all)
	return s.lists
}

func (p *Plan) settle(n *node) {
	for _, part := range p.present(n).parts() {
		p.settle(part)
	}
}

func (p *Plan) appendPositions(n *node) {
	if n = p.present(n); n.kind == word && len(p.positions.all) <= maxPositions {
		_, _, positions := n.reader.Hit()
		for at, ok := positions.Next(); ok; at, ok = positions.Next() {
			p.positions.all = append(p.positions.all, at)
		}
	}
	for _, part := range n.parts() {
		p.appendPositions(part)
	}
}

// closeEnough reports whether the children of an intersection, which all match, keep its slop and order.
func (p *Plan) closeEnough(n *node) bool {
	lists, slop := p.gather(n.children), n.slop
	if len(lists) < 2 {
		return true
	}
	if slices.ContainsFunc(lists, func(list []uint32) bool { return len(list) == 0 }) {
		return false
	}
	if slop < 0 {
		slop = math.MaxInt
	}
	if p.steps += len(lists) * len(p.positions.all) / 4; p.steps > p.maxSteps {
		p.TimedOut = true
		return false
	}
	if n.inOrder {
		return inOrder(lists, slop)
	}
	return inAnyOrder(lists, slop)
}

// inOrder reports whether there is a position in each list, none before the last one's, with at most slop others among them.
func inOrder(lists [][]uint32, slop int) bool {
starts:
	for _, at := range lists[0] {
		between := 0
		for i := 1; i < len(lists); i++ {
			for lists[i][0] < at {
				if lists[i] = lists[i][1:]; len(lists[i]) == 0 {
					return false
				}
			}
			if between += int(lists[i][0]-at) - 1; between > slop {
				continue starts
			}
			at = lists[i][0]
		}
		return true
	}
	return false
}

// inAnyOrder reports whether there is a position in each list, not all the same, with at most slop others among them.
func inAnyOrder(lists [][]uint32, slop int) bool {
	for {
		first, last := 0, lists[0][0]
		for i, list := range lists {
			if list[0] < lists[first][0] {
				first = i
			}
			last = max(last, list[0])
		}
		if at := lists[first][0]; at != last && int(last-at)-(len(lists)-1) <= slop {
			return true
		}
		if lists[first] = lists[first][1:]; len(lists[first]) == 0 {
			return false
		}
	}
}

// spread is what TFIDF and BM25 divide a score by, and call its slop: the root of the sum of the squares of the
// distances between each of the root's parts and the next.
func (p *Plan) spread() int {
	parts := p.present(p.scored).parts()
	if len(parts) < 2 {
		return 1
	}
	lists, sum := p.gather(parts), 0
	for i := 1; i < len(lists); i++ {
		d := distance(lists[i-1], lists[i])
		sum += d * d
	}
	if sum == 0 {
		return len(parts) - 1
	}
	return int(math.Sqrt(float64(sum)))
}

// distance is the least between a position of a and one of b, but the first that is 1 or less will do.
func distance(a, b []uint32) int {
	// A group of tags or ranges has no positions, and Redis then measures from just before the document.
	switch {
	case len(a) == 0 && len(b) == 0:
		return 0
	case len(a) == 0:
		return int(b[0]) + 1
	case len(b) == 0:
		return int(a[0]) + 1
	}
	least := math.MaxInt
	for len(a) > 0 && len(b) > 0 && least > 1 {
		if b[0] > a[0] {
			least, a = min(least, int(b[0]-a[0])), a[1:]
		} else {
			least, b = min(least, int(a[0]-b[0])), b[1:]
		}
	}
	return least
}
