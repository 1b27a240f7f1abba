// Package pagesize chooses the size of a page that will be filled with items.
package pagesize

import "slices"

// sizes are some that Go's allocator has, and so wastes nothing on. No result depends on that.
var sizes = []int{
	256, 320, 384, 448, 512, 640, 768, 896, 1024, 1152, 1280, 1408, 1536, 1792, 2048, 2304, 2688, 3072, 3456, 4096,
	4864, 5376, 6144, 6528, 6912, 8192, 9472, 10240, 10880, 12288, 13568, 14336, Max,
}

// Max is the largest page.
const Max = 16 << 10

// For returns a size of about want, and at most Max, of which items of the given size leave little over.
// It returns the item's own size if that is more than want.
func For(want, item int) int {
	// Few sizes serve most pages, so that one that is freed suits the next.
	most := sizes[0]
	for most < min(want, Max) {
		most *= 2
	}
	if item > most {
		return item
	}
	i, _ := slices.BinarySearch(sizes, most)
	best := most
	for ; i >= 0 && sizes[i] >= max(most/2, item) && best%item > best/32; i-- {
		if size := sizes[i]; size%item*best < best%item*size {
			best = size
		}
	}
	return best
}
