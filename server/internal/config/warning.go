package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Warning names the settings that ask for something which this server lacks. It is "" if there are none.
func (c *Config) Warning() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(c.stored)) {
		if p := c.lookup(name); p == nil || p.traits&inert == 0 || p.unmet(c) {
			lines = append(lines, fmt.Sprintf("'%s %.100s'", name, c.stored[name]))
		}
	}
	if lines == nil {
		return ""
	}
	return "these settings are not supported, and have no effect: " + strings.Join(lines, ", ")
}

// noteIgnored keeps for Warning, or lets go of, a directive that is not a stored parameter.
func (c *Config) noteIgnored(name string, values []string, ignored bool) {
	if ignored {
		c.store(name, spellWords(values))
	} else if _, noted := c.stored[name]; noted {
		c.stored = maps.Clone(c.stored)
		delete(c.stored, name)
	}
}

// unmet reports whether p's value in c asks for something which this server lacks.
func (p *parameter) unmet(c *Config) bool {
	return p.traits&unhonoured != 0 && p.get(c) != p.initial && (p.honours == nil || !p.honours(c))
}
