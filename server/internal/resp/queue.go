package resp

import "encoding/binary"

// A Queue keeps copies of requests that must outlive the buffer they arrived in:
// those inside MULTI, or behind a blocked command. In steady use it does not allocate.
type Queue struct {
	data  []byte // for each request its argument count, then each length and argument
	head  int
	next  int // where the request that Front returned ends
	count int
	args  [][]byte
}

// Len counts the requests.
func (q *Queue) Len() int { return q.count }

// Size is the number of bytes held.
func (q *Queue) Size() int { return len(q.data) - q.head }

// Push copies a request to the back. What Front returned stays valid.
func (q *Queue) Push(args [][]byte) {
	data := binary.LittleEndian.AppendUint64(q.data, uint64(len(args)))
	for _, arg := range args {
		data = append(binary.LittleEndian.AppendUint64(data, uint64(len(arg))), arg...)
	}
	q.data = data
	q.count++
}

// Front returns the oldest request, valid until the next Front, Pop or Clear.
func (q *Queue) Front() [][]byte {
	q.args, q.next = q.decode(q.args[:0], q.head)
	return q.args
}

func (q *Queue) decode(args [][]byte, at int) ([][]byte, int) {
	const width = 8
	data := q.data
	count := binary.LittleEndian.Uint64(data[at:])
	for at += width; count > 0; count-- {
		end := at + width + int(binary.LittleEndian.Uint64(data[at:]))
		args = append(args, data[at+width:end:end])
		at = end
	}
	return args, at
}

// All yields each request, oldest first, valid until the next is yielded.
func (q *Queue) All(yield func([][]byte) bool) {
	var args [][]byte
	for at := q.head; at < len(q.data); {
		if args, at = q.decode(args[:0], at); !yield(args) {
			return
		}
	}
}

// Pop drops the request that Front returned.
func (q *Queue) Pop() {
	q.head = q.next
	if q.count--; q.count == 0 {
		q.Clear()
	} else if q.head > keptBuffer && q.head > len(q.data)/2 {
		q.data, q.head = q.data[:copy(q.data, q.data[q.head:])], 0
	}
}

// Clear drops every request.
func (q *Queue) Clear() {
	q.data, q.head, q.count = q.data[:0], 0, 0
	if cap(q.data) > keptBuffer {
		q.data, q.args = nil, nil
	}
}
