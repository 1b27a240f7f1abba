package handler

import (
	"iter"
)

// ReplyOK ends a command with err, or else with OK.
func ReplyOK(c *call, err error) error {
	if err != nil {
		return err
	}
	return c.Reply.OK()
}

// ZeroUnless ends a command whose lookup gave nothing: with the lookup's error, or else with 0.
func ZeroUnless(c *call, err error) error {
	if err != nil {
		return err
	}
	return c.Reply.Int(0)
}

// NullUnless is ZeroUnless for a reply of null.
func NullUnless(c *call, err error) error {
	if err != nil {
		return err
	}
	return c.Reply.Null()
}

// ReplyEach writes strings with no header, and counts them.
func ReplyEach(c *call, all iter.Seq[[]byte]) (n int) {
	for s := range all {
		c.Reply.Bulk(s)
		n++
	}
	return n
}

// ReplyLines writes an array of status lines.
func ReplyLines(c *call, lines []string) error {
	c.Reply.Array(len(lines))
	for _, line := range lines {
		c.Reply.Status(line)
	}
	return nil
}

// OffLock runs work that takes other servers' locks, or waits for them, while the client waits.
func OffLock(c *call, work func() error) error {
	return OffLockThen(c, work, func(c *call) error { return c.Reply.OK() })
}

// OffLockThen is OffLock with a reply other than OK, which is written only if work has succeeded.
func OffLockThen(c *call, work func() error, reply func(*call) error) error {
	e, cl := c.Engine, c.Client
	request, finished := cl.Requests, false
	e.Go(func() {
		err := work()
		e.Do(func() {
			// CLIENT UNBLOCK may have ended this wait, and the client may be in another by now.
			if finished = true; cl.Requests == request {
				cl.Unblock(err)
			}
		})
	})
	return c.Suspend(0, func(c *call) error {
		if !finished {
			return c.Reply.NullArray()
		}
		return reply(c)
	})
}

// ReplySet writes words as a set, each with write, which is c.Reply.Text or c.Reply.Status.
func ReplySet(c *call, write func(string) error, words []string) {
	c.Reply.Set(len(words))
	for _, word := range words {
		_ = write(word)
	}
}

// A Choice is a flag's name and whether it is set.
type Choice struct {
	name string
	set  bool
}

// Chosen lists the names of the choices that are set.
func Chosen(choices ...Choice) (names []string) {
	for _, ch := range choices {
		if ch.set {
			names = append(names, ch.name)
		}
	}
	return names
}

// Choose makes a Choice.
func Choose(name string, set bool) Choice { return Choice{name, set} }
