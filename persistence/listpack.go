package persistence

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes"
)

// A listpackBuilder makes the listpacks in which RDB holds a stream's entries.
type listpackBuilder struct {
	buf   []byte
	count int
}

func (p *listpackBuilder) reset() { p.buf, p.count = append(p.buf[:0], 0, 0, 0, 0, 0, 0), 0 }

// finish returns the listpack, valid until the next reset.
func (p *listpackBuilder) finish() []byte {
	p.buf = append(p.buf, packedEnd)
	binary.LittleEndian.PutUint32(p.buf, uint32(len(p.buf)))
	binary.LittleEndian.PutUint16(p.buf[4:], uint16(min(p.count, unknownCount)))
	return p.buf
}

func (p *listpackBuilder) string(b []byte) {
	if n, ok := datatypes.ParseInt(b); ok {
		p.int(n)
		return
	}
	start := len(p.buf)
	switch n := len(b); {
	case n < 1<<6:
		p.buf = append(append(append(p.buf, 0x80|byte(n)), b...), byte(n+1))
		p.count++
		return
	case n < 1<<12:
		p.buf = append(p.buf, 0xe0|byte(n>>8), byte(n))
	default:
		p.buf = binary.LittleEndian.AppendUint32(append(p.buf, 0xf0), uint32(n))
	}
	p.buf = append(p.buf, b...)
	p.endEntry(start)
}

// int ends each entry with its size, which takes one byte.
func (p *listpackBuilder) int(n int64) {
	switch u := uint64(n); {
	case u < 1<<7:
		p.buf = append(p.buf, byte(n), 1)
	case n == signExtend(u, 13):
		p.buf = append(p.buf, 0xc0|byte(n>>8)&0x1f, byte(n), 2)
	case n == signExtend(u, 16):
		p.buf = append(p.buf, 0xf1, byte(n), byte(n>>8), 3)
	case n == signExtend(u, 24):
		p.buf = append(p.buf, 0xf2, byte(n), byte(n>>8), byte(n>>16), 4)
	case n == signExtend(u, 32):
		p.buf = append(binary.LittleEndian.AppendUint32(append(p.buf, 0xf3), uint32(n)), 5)
	default:
		p.buf = append(binary.LittleEndian.AppendUint64(append(p.buf, 0xf4), u), 9)
	}
	p.count++
}

// endEntry adds the entry's size, seven bits a byte, high bits first; every byte but the first has its top bit set.
func (p *listpackBuilder) endEntry(start int) {
	n, mark := len(p.buf)-start, byte(0)
	for i := backLengthSize(n) - 1; i >= 0; i-- {
		p.buf = append(p.buf, mark|byte(n>>(7*i))&0x7f)
		mark = 0x80
	}
	p.count++
}
