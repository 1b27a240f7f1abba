package host

import (
	"cmp"
	"sync"
)

// assumedMemory stands in on a system that does not tell.
const assumedMemory = 8 << 30

// Usable is the bytes that the process can count on: the least of the machine's memory, its
// container's limit, and the address space that its own limit leaves. It is found once.
var Usable = sync.OnceValue(func() uint64 { return min(cmp.Or(TotalMemory(), assumedMemory), imposedLimit()) })
