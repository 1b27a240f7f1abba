package keyspace

import "github.com/understudy-db/understudy/datatypes"

// BlankString makes the key an edited string of n bytes with no deadline, whatever it was before.
// It returns the bytes, all of which the caller must fill. Other keys' strings stay readable.
func (e *Entry) BlankString(n int) []byte {
	e.vacate()
	return e.write(byte(datatypes.KindString)|byte(Edited)<<formShift, lengthClass(n), n, 0, 0)
}
