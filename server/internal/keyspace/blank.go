package keyspace

// BlankString makes the key an edited string of n bytes with no deadline, whatever it was before.
// It returns the bytes, all of which the caller must fill. Other keys' strings stay readable.
func (e *Entry) BlankString(n int) []byte {
	e.vacate()
	return e.write(code(Edited).flags(), lengthClass(n), n, 0, 0)
}
