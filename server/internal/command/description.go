package command

// What follows serves the replies that describe something as a map of named fields and flags.

func textField(c *call, name, value string) {
	c.Reply.Text(name)
	c.Reply.Text(value)
}

func intField(c *call, name string, value int64) {
	c.Reply.Text(name)
	c.Reply.Int64(value)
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
