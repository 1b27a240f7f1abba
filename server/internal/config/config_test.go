package config

import "testing"

func TestDefaults(t *testing.T) {
	c := Default()
	if !c.PortAuto || c.Persistent() || c.Standalone || c.Databases != 16 || c.MaxmemoryPolicy != NoEviction {
		t.Errorf("embedded defaults: %+v", c)
	}
	c = Standalone()
	if c.PortAuto || c.Port != 6379 || !c.Persistent() || len(c.Save) != 3 || !c.ProtectedMode {
		t.Errorf("standalone defaults: %+v", c)
	}
}
