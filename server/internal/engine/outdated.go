package engine

import "github.com/understudy-db/understudy/server/internal/spec"

const errOutdated = "ERR not run, because the server was reset or restored while this request waited"

// OutdateRequests keeps all that clients have sent so far from running: what waits in a backlog gets an error
// when its turn comes, and a transaction that has queued anything fails. spared, which may be nil, is left alone.
func (e *Engine) OutdateRequests(spared *Client) {
	for _, cl := range e.clients {
		if cl == spared || cl.Flags&(Replica|MustObey) != 0 {
			continue
		}
		cl.outdated = cl.backlog.Len()
		if tx := &cl.tx; tx.queue.Len() > 0 {
			tx.stale = tx.stale || len(tx.watches) > 0
			tx.spoiled = tx.spoiled || !tx.stale
		}
	}
}

// dispatchOutdated is dispatch for a request that OutdateRequests found waiting. One that concerns only its
// connection runs, since a lost DISCARD or SELECT would mislead the client. Any other is neither counted nor logged.
func (cl *Client) dispatchOutdated(args [][]byte) progress {
	row := cl.Engine.Commands.named(args[0])
	if c := cl.begin(0); c.resolve(args, row) == nil && c.Command.concernsOnlyConnection() {
		return cl.dispatch(args, row)
	}
	if cl.Flags&(ReplySkip|ReplyOff|Silent) == 0 {
		cl.Out().Error(errOutdated)
	}
	cl.Flags &^= ReplySkip | Asking
	cl.tx.spoiled = cl.Flags&InMulti != 0
	cl.Requests++
	return answered
}

func (cmd *Command) concernsOnlyConnection() bool {
	return cmd.Flags&(spec.Admin|spec.Blocking) == 0 &&
		(cmd.ACL&(spec.ACLConnection|spec.ACLTransaction) != 0 || cmd.Flags&WhileSubscribed != 0)
}
