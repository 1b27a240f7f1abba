package timeseries

import (
	"slices"
	"sort"
)

// A chunkList is chunks in order of time, in pages. Chunks never change, and a page changes only by growing into
// room that no fork has. So forks share both, and an edit copies one page of pointers.
type chunkList struct {
	pages [][]*chunk // none is empty
	count int
	bytes int
}

const pageChunks = 64

func (l *chunkList) fork() chunkList {
	f := chunkList{make([][]*chunk, len(l.pages)), l.count, l.bytes}
	for i, page := range l.pages {
		f.pages[i] = slices.Clip(page)
	}
	return f
}

// locate returns the place of the last chunk that starts by a time, or else of the first. The list must not be empty.
func (l *chunkList) locate(time uint64) (p, i int) {
	p = max(sort.Search(len(l.pages), func(p int) bool { return l.pages[p][0].first > time })-1, 0)
	page := l.pages[p]
	return p, max(sort.Search(len(page), func(i int) bool { return page[i].first > time })-1, 0)
}

// at returns the chunk that locate finds.
func (l *chunkList) at(time uint64) *chunk {
	p, i := l.locate(time)
	return l.pages[p][i]
}

// after returns the chunk that follows one of the list, or nil.
func (l *chunkList) after(c *chunk) *chunk {
	switch p, i := l.locate(c.first); {
	case i+1 < len(l.pages[p]):
		return l.pages[p][i+1]
	case p+1 < len(l.pages):
		return l.pages[p+1][0]
	}
	return nil
}

func (l *chunkList) account(c *chunk, sign int) {
	const pointer = 8
	l.count += sign
	l.bytes += sign * (c.footprint() + pointer)
}

// push adds a chunk after the others.
func (l *chunkList) push(c *chunk) {
	if n := len(l.pages); n == 0 || len(l.pages[n-1]) >= pageChunks {
		l.pages = append(l.pages, nil)
	}
	last := &l.pages[len(l.pages)-1]
	*last = append(*last, c)
	l.account(c, +1)
}

// replace puts up to two chunks in the place of one.
func (l *chunkList) replace(old *chunk, with ...*chunk) {
	p, i := l.locate(old.first)
	page := slices.Concat(l.pages[p][:i], with, l.pages[p][i+1:])
	switch {
	case len(page) == 0:
		l.pages = slices.Delete(l.pages, p, p+1)
	case len(page) > pageChunks:
		l.pages = slices.Replace(l.pages, p, p+1, slices.Clone(page[:len(page)/2]), slices.Clone(page[len(page)/2:]))
	default:
		l.pages[p] = page
	}
	l.account(old, -1)
	for _, c := range with {
		l.account(c, +1)
	}
}
