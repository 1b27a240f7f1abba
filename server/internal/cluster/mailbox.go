package cluster

import "sync"

const (
	maxMailbox      = 256 << 20 // bytes of messages that may wait for a busy node
	messageOverhead = 128
)

// A mailbox is the work that other nodes have left for one. A goroutine runs it, in order, for as long as there is any.
type mailbox struct {
	mu         sync.Mutex
	work       []func()
	bytes      int
	accepting  bool
	delivering bool
}

func (m *mailbox) open() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.accepting = true
}

// close precedes the engine's wait for its goroutines, so that none starts during it.
func (m *mailbox) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.accepting, m.work = false, nil
}

// post has f run under the node's lock, unless the node has closed. It needs no lock and never
// waits. It reports false if there was no room for size more bytes, which for 0 there always is.
func (n *Node) post(size int, f func()) bool {
	m := &n.mailbox
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.accepting {
		return true
	}
	if size > 0 && m.bytes > maxMailbox {
		return false
	}
	m.work, m.bytes = append(m.work, f), m.bytes+size
	if !m.delivering {
		m.delivering = true
		n.e.Go(n.deliver)
	}
	return true
}

func (n *Node) deliver() {
	for m := &n.mailbox; ; {
		m.mu.Lock()
		work := m.work
		m.work, m.bytes, m.delivering = nil, 0, len(work) > 0
		m.mu.Unlock()
		if len(work) == 0 {
			return
		}
		n.e.Do(func() {
			for _, f := range work {
				f()
			}
		})
	}
}
