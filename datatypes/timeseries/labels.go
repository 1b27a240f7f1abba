package timeseries

import "encoding/binary"

// Labels are names and values in the order given, each after its length. A name may occur more than once.
type Labels string

// AppendLabel adds a label to the bytes of some Labels.
func AppendLabel(labels, name, value []byte) []byte {
	labels = append(binary.AppendUvarint(labels, uint64(len(name))), name...)
	return append(binary.AppendUvarint(labels, uint64(len(value))), value...)
}

func (l Labels) cut() (text string, rest Labels) {
	n, i := 0, 0
	for more := true; more; i++ {
		n, more = n|int(l[i]&0x7f)<<(7*i), l[i] >= 0x80
	}
	return string(l[i : i+n]), l[i+n:]
}

// All yields each name and value.
func (l Labels) All(yield func(name, value string) bool) {
	for l != "" {
		var name, value string
		name, l = l.cut()
		if value, l = l.cut(); !yield(name, value) {
			return
		}
	}
}

// Len counts the labels in O(n).
func (l Labels) Len() (n int) {
	for range l.All {
		n++
	}
	return n
}

// Get returns the first value of a name.
func (l Labels) Get(name string) (string, bool) {
	for other, value := range l.All {
		if other == name {
			return value, true
		}
	}
	return "", false
}
