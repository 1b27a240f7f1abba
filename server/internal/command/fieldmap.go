package command

import "github.com/understudy-db/understudy/server/internal/resp"

// A fieldMap is a map reply whose fields are counted as they are written.
type fieldMap struct {
	reply *resp.Writer
	start resp.Mark
	count int
}

// beginFields begins a map, which end completes. Maps may nest.
func beginFields(c *call) fieldMap { return fieldMap{reply: c.Reply, start: c.Reply.Mark()} }

// name begins a field, and returns the writer for its value.
func (m *fieldMap) name(name string) *resp.Writer {
	m.count++
	m.reply.Text(name)
	return m.reply
}

func (m *fieldMap) end() error { return m.reply.Enclose(m.start, (*resp.Writer).Map, m.count) }
