package engine

// Refresh forgets what the server has gathered and been told while running: counters, pauses, debugging
// switches, and whatever a Local forgets in its Refresh(*Engine) method. Data, settings and clients stay.
func (e *Engine) Refresh() {
	e.ResetStats()
	e.Expiry.SetActive(true)
	e.PauseCron(false)
	for reason := range e.Pauses.reasons {
		e.Pauses.End(reason)
	}
	for _, part := range e.locals {
		if p, ok := part.(interface{ Refresh(*Engine) }); ok {
			p.Refresh(e)
		}
	}
}

// Reseed starts the server's random draws again from its seed.
func (e *Engine) Reseed() { e.source.Seed(e.Config.Seed, 0) }

// UnblockAll ends the wait of every client as its timeout would, oldest connection first.
func (e *Engine) UnblockAll() {
	for cl := range e.BlockedClients {
		cl.Unblock(nil)
	}
}

// BlockedClients yields those that are blocked, hidden ones too, oldest connection first. It
// leaves out those in TEST, which may be waiting for the very change that its caller is making.
func (e *Engine) BlockedClients(yield func(*Client) bool) {
	if e.waiters.Len() == 0 {
		return
	}
	for _, cl := range e.clientsByArrival() {
		if cl.Blocked() && cl.call.Command.Flags&Own == 0 && !yield(cl) {
			return
		}
	}
}

// ShuffleReply is resp.Writer.Shuffle on the reply of a call that has just run.
func (c *Call) ShuffleReply(skip, width int) { c.Reply.Shuffle(c.mark, skip, width, c.Env.Rand) }
