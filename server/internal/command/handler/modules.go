package handler

// ReplyModules lists the server's modules, as MODULE LIST and HELLO do.
func ReplyModules(c *call) error {
	modules := c.Engine.Served.Modules()
	c.Reply.Array(len(modules))
	for _, module := range modules {
		load, m := c.Config.LoadOf(module), BeginFields(c)
		m.Name("name").Text(module.Listed)
		m.Name("ver").Int(module.Version)
		m.Name("path").Text(load.Path)
		m.Name("args").Texts(load.Args...)
		m.End()
	}
	return nil
}
