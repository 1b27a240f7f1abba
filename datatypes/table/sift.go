package table

// Sift yields, in the order of All, the entries of t that may be in other. It reads no key
// that it can rule out by its hash, and has few branches that depend on the data.
func Sift(t, other *Table, yield func(key, value []byte) bool) {
	factor, ok := t.toHashOf(&other.hasher)
	if !ok { // one of them came from another server
		t.All()(yield)
		return
	}
	batches := slotBatches{table: t}
	for batches.next() {
		likely := 0
		for _, s := range batches.used() {
			if batches.room[likely] = s; other.mayHold(s.hash() * factor) {
				likely++
			}
		}
		for _, s := range batches.room[:likely] {
			if !yield(t.heap.entry(s.ref())) {
				return
			}
		}
	}
}

// mayHold is never wrong when it says no.
func (t *Table) mayHold(hash uint32) bool {
	seg := t.directory[t.place(hash)]
	window := (*[probeWindow + 1]slot)(seg.slots[seg.home(hash):])
	return window[guess(window, hash)].hash() <= hash
}
