package cluster

import (
	"bytes"
	"sync"
)

// Slots is the number of hash slots.
const Slots = 16384

// noSlot is the slot of a request without keys.
const noSlot = -1

// crcTable is for CRC-16/XMODEM.
var crcTable = sync.OnceValue(func() *[256]uint16 {
	table := new([256]uint16)
	for i := range table {
		crc := uint16(i) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
		table[i] = crc
	}
	return table
})

// Slot is the hash slot of a key or a shard channel.
func Slot(key []byte) int {
	if tag, _ := hashTag(key); len(tag) > 0 {
		key = tag
	}
	table, crc := crcTable(), uint16(0)
	for _, b := range key {
		crc = crc<<8 ^ table[byte(crc>>8)^b]
	}
	return int(crc % Slots)
}

// hashTag returns what lies between the first "{" and the next "}", and where that ends.
func hashTag(key []byte) (tag []byte, end int) {
	start := bytes.IndexByte(key, '{') + 1
	if start == 0 {
		return nil, 0
	}
	end = start + max(0, bytes.IndexByte(key[start:], '}'))
	return key[start:end], end
}

// PatternKeepsTo reports whether all that a pattern can stand for is in the slot of key.
func PatternKeepsTo(pattern, key []byte) bool {
	fixed := pattern
	if tag, end := hashTag(pattern); len(tag) > 0 {
		fixed = pattern[:end]
	}
	return !bytes.ContainsAny(fixed, `*?[\`) && Slot(pattern) == Slot(key)
}

// A Range is the slots from First to Last.
type Range struct{ First, Last int }
