package ranked

// Prefetch leads to the root of the tree, and to its first and last children; see datatypes.Prefetcher.
func (r *Table) Prefetch(step int) int {
	switch root := r.tree.root; {
	case step == 0 || root.branch == nil:
		return int(r.tree.generation)
	case step == 1:
		return int(root.n) + int(root.branch.counts[0]) + int(root.keys[7])
	default:
		return int(root.branch.children[0].n + root.branch.children[root.n-1].n)
	}
}
