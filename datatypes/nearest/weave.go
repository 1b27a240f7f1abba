package nearest

// How links are chosen. A new node first takes the candidates that lie in different directions, which lead
// somewhere, and then the nearest of the rest. Since links go both ways, a neighbour that is full must give up its
// longest. If that one is hard to do without, the new node is spliced into it: A-B becomes A-new-B.

// fewLinks is the number of links below which a node is hard to find.
func (l links) fewLinks() int { return max(2, l.capacity()/4) }

// weave links a new node into the layers up to level. top was the highest before it came.
func (x *Index) weave(s *Scratch, id uint32, level, top, effort int) {
	if top < 0 {
		return
	}
	vector, effort := x.Vector(id), min(max(effort, x.m), maxWidth)
	start := x.descend(s, vector, top, level, descentWidth)
	for layer := level; layer > 0; layer-- {
		candidates := x.walk(s, vector, start, layer, effort, effort, nil)
		start = candidates[0]
		x.choose(s, id, layer, candidates)
	}
	// Far candidates give the links between clusters, which the upper layers now have. Here they would add little.
	if effort = max(effort/2, min(effort, x.MaxLinks(0))); x.walkIsQuicker(effort) {
		x.choose(s, id, 0, x.walk(s, vector, start, 0, effort, effort, nil))
	} else {
		x.choose(s, id, 0, x.scan(s, vector, id, effort, nil, nil))
	}
}

// choose links a new node to some of the candidates, which come nearest first.
func (x *Index) choose(s *Scratch, id uint32, layer int, candidates []Neighbor) {
	own := x.editLinks(id, layer)
	s.diverse, s.passed = s.diverse[:0], s.passed[:0]
	// As in Redis, a new node takes no more than m links. In the lowest layer that leaves room for the nodes to come.
	for i := 0; i < len(candidates) && own.count() < x.m; i++ {
		if c := candidates[i]; !x.shadowed(s, c) && x.attach(s, id, c, layer) {
			s.diverse = append(s.diverse, x.Vector(c.ID))
		} else {
			s.passed = append(s.passed, c)
		}
	}
	clear(s.diverse)
	for i := 0; i < len(s.passed) && own.count() < min(x.m, own.capacity()*3/4); i++ {
		c := s.passed[i]
		if row := x.linksOf(c.ID, layer); row.room() > 0 || c.Distance < row.farthest().Distance {
			x.attach(s, id, c, layer)
		}
	}
	for i := 0; i < len(s.passed) && own.count() < own.fewLinks(); i++ {
		x.attach(s, id, s.passed[i], layer)
	}
}

// shadowed reports whether a candidate is nearer to a neighbour that has been chosen than to the new node.
func (x *Index) shadowed(s *Scratch, c Neighbor) bool {
	vector := x.Vector(c.ID)
	for rest := s.diverse; len(rest) > 0; {
		distances := s.roomForDistances(min(4, len(rest)))
		x.space.Scattered(vector, rest[:len(distances)], distances)
		for _, distance := range distances {
			if distance < c.Distance {
				return true
			}
		}
		rest = rest[len(distances):]
	}
	return false
}

// attach links node id, which has room, to another, which may have none. It reports whether the two are now linked.
func (x *Index) attach(s *Scratch, id uint32, to Neighbor, layer int) bool {
	own := x.linksOf(id, layer)
	if own.has(to.ID) {
		return true
	}
	if row := x.linksOf(to.ID, layer); row.room() == 0 {
		far := row.farthest()
		// It may be a bridge between clusters, one of few links to its far end, or one among copies of a vector.
		vital := far.Distance > 2*to.Distance || x.linksOf(far.ID, layer).count() <= own.fewLinks() || !(far.Distance > 0)
		splice := vital && !own.has(far.ID)
		if splice && own.room() < 2 {
			return false
		}
		x.part(to.ID, far.ID, layer)
		if splice {
			x.join(id, x.neighbor(s, id, far.ID), layer)
		}
	}
	x.join(id, to, layer)
	return true
}

func (x *Index) neighbor(s *Scratch, from, to uint32) Neighbor {
	return Neighbor{to, x.measure(s, x.Vector(from), to)[0]}
}

// Link links two different nodes of a layer, for a loader. Redis's nodes may have more links
// than ours can, so if one of them is full it does nothing, unless the other has few.
func (x *Index) Link(s *Scratch, a, b uint32, layer int) {
	needier, other := x.linksOf(a, layer), x.linksOf(b, layer)
	if other.count() < needier.count() {
		a, b, needier, other = b, a, other, needier
	}
	if other.room() > 0 || needier.count() < needier.fewLinks() {
		x.attach(s, a, x.neighbor(s, a, b), layer)
	}
}

// bypass cuts a node's links in one layer, and pairs off the neighbours that it leaves, each with the nearest.
func (x *Index) bypass(s *Scratch, id uint32, layer int) {
	s.orphans = append(s.orphans[:0], x.linksOf(id, layer).ids()...)
	for _, orphan := range s.orphans {
		x.part(id, orphan, layer)
	}
	for rest := s.orphans; len(rest) > 1; {
		first, row, best := rest[0], x.linksOf(rest[0], layer), -1
		rest = rest[1:]
		distances := x.measure(s, x.Vector(first), rest...)
		for i, distance := range distances {
			if (best < 0 || distance < distances[best]) && !row.has(rest[i]) {
				best = i
			}
		}
		if best >= 0 {
			x.join(first, Neighbor{rest[best], distances[best]}, layer)
			rest[best] = rest[0]
			rest = rest[1:]
		}
	}
}
