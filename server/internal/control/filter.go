package control

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// A commandFilter picks requests by their command. It never changes, so the members of a group share it.
type commandFilter struct {
	all        bool
	rows       []*engine.Command
	categories spec.Category
	// sparesSentinels keeps it from all that a sentinel is sent, but for the commands that only a sentinel has.
	sparesSentinels bool
}

// commandFilter parses names such as "get", "client list" and "@write", with commas between them. None means all.
// It refuses a name that no request could match, and says that it was "to fail" or whatever the purpose is.
func (s Scope) commandFilter(names, purpose string) (commandFilter, error) {
	f := commandFilter{all: names == "", sparesSentinels: s.Node == nil}
	if f.all {
		return f, nil
	}
	table := s.Members()[0].Commands
	for name := range strings.SplitSeq(names, ",") {
		name = strings.Join(strings.Fields(name), "|")
		if category, ok := strings.CutPrefix(name, "@"); !ok {
			row := table.Find(name)
			if row == nil {
				return f, engine.Errorf("ERR there is no command '%s' %s", engine.Quote([]byte(name), 128), purpose)
			}
			if row.Flags&engine.Own != 0 {
				return f, engine.Errorf("ERR TEST steers the server, and is not a command %s", purpose)
			}
			f.rows = append(f.rows, row)
		} else if bit, known := table.Categories.Parse(category, spec.Latest); known {
			f.categories |= bit
		} else if strings.EqualFold(category, "all") {
			f.all = true
		} else {
			return f, engine.Errorf("ERR there is no category '%s'; ACL CAT lists them", engine.Quote([]byte(name), 128))
		}
	}
	return f, nil
}

func onlySentinel(row *engine.Command) bool { return row.Flags&spec.OnlySentinel != 0 }

// reaches reports whether the filter can pick any request of a server.
func (f *commandFilter) reaches(e *engine.Engine) bool {
	return !f.sparesSentinels || !e.Served.Sentinel || slices.ContainsFunc(f.rows, onlySentinel)
}

func (f *commandFilter) matches(c *engine.Call) bool {
	row := c.Command
	if f.sparesSentinels && c.Engine.Served.Sentinel && (row == nil || !onlySentinel(row)) {
		return false
	}
	if f.all {
		return true
	}
	if row == nil {
		return slices.Contains(f.rows, c.Engine.Commands.Find(string(c.Args.All()[0])))
	}
	// A module's subcommands have their categories from their parent.
	return slices.ContainsFunc([]*engine.Command{row, row.Parent}, func(row *engine.Command) bool {
		return row != nil && (row.ACL&f.categories != 0 || slices.Contains(f.rows, row))
	})
}

// exempt reports whether a call is other than an ordinary client's top-level request, or is TEST. No fault meets it.
func exempt(c *engine.Call) bool {
	return c.Origin != 0 || c.Command != nil && c.Command.Flags&engine.Own != 0 ||
		c.Client.Flags&(engine.Hidden|engine.MustObey|engine.Replica) != 0
}
