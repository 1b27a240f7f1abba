package command

import "iter"

// replyOK ends a command with err, or else with OK.
func replyOK(c *call, err error) error {
	if err != nil {
		return err
	}
	return c.Reply.OK()
}

// zeroUnless ends a command whose lookup gave nothing: with the lookup's error, or else with 0.
func zeroUnless(c *call, err error) error {
	if err != nil {
		return err
	}
	return c.Reply.Int(0)
}

// nullUnless is zeroUnless for a reply of null.
func nullUnless(c *call, err error) error {
	if err != nil {
		return err
	}
	return c.Reply.Null()
}

// replyEach writes strings with no header, and counts them.
func replyEach(c *call, all iter.Seq[[]byte]) (n int) {
	for s := range all {
		c.Reply.Bulk(s)
		n++
	}
	return n
}

// replyLines writes an array of status lines.
func replyLines(c *call, lines []string) error {
	c.Reply.Array(len(lines))
	for _, line := range lines {
		c.Reply.Status(line)
	}
	return nil
}

// offLock runs work that takes other servers' locks, or waits for them, while the client waits.
func offLock(c *call, work func() error) error {
	e, cl := c.Engine, c.Client
	finished := false
	e.Go(func() {
		err := work()
		e.Do(func() {
			if !finished {
				cl.Unblock(err)
			}
		})
	})
	return c.Suspend(0, func(c *call) error {
		finished = true
		return c.Reply.OK()
	})
}

// replySet writes words as a set, each with write, which is c.Reply.Text or c.Reply.Status.
func replySet(c *call, write func(string) error, words []string) {
	c.Reply.Set(len(words))
	for _, word := range words {
		_ = write(word)
	}
}

// A choice is a flag's name and whether it is set.
type choice struct {
	name string
	set  bool
}

func chosen(choices ...choice) (names []string) {
	for _, ch := range choices {
		if ch.set {
			names = append(names, ch.name)
		}
	}
	return names
}
