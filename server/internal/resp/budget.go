package resp

// A Budget is asked before a Writer takes more memory than it has been granted.
type Budget interface {
	// Grant returns how large w's Size may now become: at least size, or else zero.
	Grant(w *Writer, size int) int
}

// freeSize is what a Writer may take without asking.
const freeSize = 64 << 10

// Fits reports whether n more bytes may be written. After a refusal none may, until Rewind.
func (w *Writer) Fits(n int) bool {
	size := w.Size() + n
	return size <= max(w.granted, freeSize) && !w.refused || w.ask(size)
}

func (w *Writer) ask(size int) bool {
	if w.Budget == nil {
		return true
	}
	if !w.refused && !w.Overflowed {
		w.granted = max(w.granted, w.Budget.Grant(w, size))
	}
	w.refused = w.refused || size > w.granted
	return !w.refused
}
