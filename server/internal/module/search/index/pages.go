package index

// pages is a list that grows without being copied, and so leaves no garbage and little unused room.
type pages[T any] struct {
	all [][]T
	len int
}

const pageLen = 512

func (p *pages[T]) at(i int) *T { return &p.all[uint(i)/pageLen][uint(i)%pageLen] }

func (p *pages[T]) add(value T) {
	switch {
	case p.len == 0:
		p.all = [][]T{nil} // the first page grows, since many indexes are small
	case p.len%pageLen == 0:
		p.all = append(p.all, make([]T, 0, pageLen))
	}
	last := &p.all[len(p.all)-1]
	*last = append(*last, value)
	p.len++
}

// room counts the places that are allocated.
func (p *pages[T]) room() (n int) {
	for _, page := range p.all {
		n += cap(page)
	}
	return n
}
