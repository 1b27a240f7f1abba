package handler

import (
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A FieldMap is a map reply whose fields are counted as they are written.
type FieldMap struct {
	reply *resp.Writer
	start resp.Mark
	count int
}

// BeginFields begins a map, which End completes. Maps may nest.
func BeginFields(c *call) FieldMap { return FieldMap{reply: c.Reply, start: c.Reply.Mark()} }

// Name begins a field, and returns the writer for its value.
func (m *FieldMap) Name(name string) *resp.Writer {
	m.count++
	m.reply.Text(name)
	return m.reply
}

// End completes the map.
func (m *FieldMap) End() error { return m.reply.Enclose(m.start, (*resp.Writer).Map, m.count) }
