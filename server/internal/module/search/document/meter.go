package document

// A Meter counts about the memory that one document takes as it is read and indexed. That can be thousands of times the
// size of its key, since many fields may read one value. A nil Meter allows any amount.
type Meter struct {
	budget       Budget
	taken, asked int
	err          error
}

// A Budget may refuse memory.
type Budget interface{ ReserveDerived(bytes int) error }

// Begin starts the count for a document.
func (m *Meter) Begin(budget Budget) { *m = Meter{budget: budget} }

// Take counts some bytes before they are allocated, and reports whether the work may go on.
func (m *Meter) Take(bytes int) bool {
	const step = 64 << 10
	if m == nil {
		return true
	}
	if m.taken += bytes; m.taken > m.asked+step {
		m.ask()
	}
	return m.err == nil
}

// ask asks for all that has been taken, since the budget cannot see it until the document is in its index.
func (m *Meter) ask() {
	if m.asked = m.taken; m.err == nil {
		m.err = m.budget.ReserveDerived(m.taken)
	}
}

// End asks for a document too small to have asked yet, and returns the first refusal. After one, the document and its index are not whole.
func (m *Meter) End() error {
	if m.asked == 0 && m.taken > 0 {
		m.ask()
	}
	m.budget = nil
	return m.err
}

// Refused reports whether the work must stop.
func (m *Meter) Refused() bool { return m != nil && m.err != nil }
