//go:build !(ppc64 || s390x || mips64)

package strings

import (
	"github.com/bytedance/gopkg/util/xxhash3"
)

// This library adds next to nothing to the start of a process, but is right only for little-endian words.
func xxh3(value []byte) uint64 { return xxhash3.Hash(value) }
