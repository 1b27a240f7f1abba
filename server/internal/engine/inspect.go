package engine

// Inspect runs f with the lock even while a script occupies the engine, and tells it whether one does.
// So f must leave data and clients alone. It takes the lock itself.
func (e *Engine) Inspect(f func(occupied bool)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f(e.occupant != nil)
}
