package resp

// Encoded writes replies that another Writer built in the same protocol. It cannot write to a Tape.
func (w *Writer) Encoded(replies []byte) {
	if !w.Fits(len(replies)) {
		w.Overflowed = true
		return
	}
	w.Buffer = append(w.Buffer, replies...)
}
