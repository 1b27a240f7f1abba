// Package nocopy views bytes as a string, and a string as bytes, without copying. No other package makes such casts.
//
// Go takes strings to be constant. So the bytes of a string must never be written, and
// a string made of bytes may be used only while they do not change.
package nocopy

import "unsafe"

// String views b as a string.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes views s as bytes. Those of an empty string may be nil.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Address is where the bytes of s are, for a holder that keeps the length apart.
func Address(s string) unsafe.Pointer { return unsafe.Pointer(unsafe.StringData(s)) }

// StringAt views n bytes at an address as a string.
func StringAt(address unsafe.Pointer, n uint64) string { return unsafe.String((*byte)(address), n) }
