//go:build !linux

package planted

// share notes nothing: the mutation command runs only on Linux.
func share(string) []byte { return nil }
