//go:build ppc64 || s390x || mips64

package command

import portable "github.com/zeebo/xxh3"

func xxh3(value []byte) uint64 { return portable.Hash(value) }
