package control

import "github.com/understudy-db/understudy/server/internal/engine"

// Join makes the server the next member of a group, whose log it shares.
func (p *Panel) Join(g *Group) {
	p.Group = g
	p.Log.Join(&g.Record)
}

// Engine is the panel's.
func (p *Panel) Engine() *engine.Engine { return p.engine }

// Inspect shows each server to look, under its lock, even one that has closed or is in the middle of a script. See engine.Engine.Inspect.
func (s Scope) Inspect(look func(p *Panel, inScript bool)) {
	for _, e := range s.Members() {
		s.inspect(e, func(p *Panel) { look(p, e.Script.Overrun()) })
	}
}
