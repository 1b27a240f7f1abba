package stream

import (
	"math/bits"

	"github.com/understudy-db/understudy/datatypes/ordered"
)

// Redis indexes its blocks in a compressed radix tree of their 16-byte IDs, and XINFO counts the
// nodes of that tree. One starts at the root, at each whole ID, and on both sides of each byte at
// which paths part. We keep no such tree, only the count, which the transcript stream-trim.txt pins.

const idBytes = 16

// RadixNodes counts, in O(1), the nodes of Redis's index of the blocks.
func (s *Stream) RadixNodes() int { return 1 + s.radixNodes }

// radixNodesFor counts the nodes that a block at id would add to those of the present blocks.
func (s *Stream) radixNodesFor(id ID) int {
	nearest, depth := s.nearestBlock(id, idBytes)
	if depth < 0 {
		return 1
	}
	nodes := min(2, idBytes-depth) // on id's own side of the parting
	if s.pathParts(nearest, depth) {
		return nodes
	}
	if depth > 0 && !s.pathParts(nearest, depth-1) {
		nodes++
	}
	if depth+1 < idBytes && !s.pathParts(nearest, depth+1) {
		nodes++
	}
	return nodes
}

// pathParts reports whether some block's ID first differs from id in the byte at depth.
func (s *Stream) pathParts(id ID, depth int) bool {
	_, common := s.nearestBlock(id, depth+1)
	return common == depth
}

// nearestBlock finds the block ID that shares the most leading bytes with id, but fewer than
// limit. It returns how many, or -1 if there is no such block.
func (s *Stream) nearestBlock(id ID, limit int) (nearest ID, common int) {
	const all = ^uint64(0)
	common = -1
	consider := func(ref blockRef, found bool) {
		n := bits.LeadingZeros64(ref.first.Ms^id.Ms) / 8
		if n == 8 {
			n += bits.LeadingZeros64(ref.first.Seq^id.Seq) / 8
		}
		if found && n > common {
			nearest, common = ref.first, n
		}
	}
	ms, seq := all>>(8*limit), all>>(8*max(limit-8, 0))
	if least := (ID{id.Ms &^ ms, id.Seq &^ seq}); s.head != nil && s.head.first.Less(least) {
		before, _ := least.Prev()
		consider(ordered.Floor(&s.blocks, blockRef{first: before}))
	}
	if after, ok := (ID{id.Ms | ms, id.Seq | seq}).Next(); ok {
		consider(ordered.Ceiling(&s.blocks, blockRef{first: after}))
	}
	return nearest, common
}
