package find

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/memory"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/resp"
)

const (
	errOOM failure.Error = "SEARCH_OOM Not enough memory available to execute the query"

	oomWarning      = "Coordinator failed to execute the query due to insufficient memory"
	shardOOMWarning = "One or more shards failed to execute the query due to insufficient memory"
)

// OutOfMemory reports whether a query is not to be run: eviction has left the server over maxmemory, and search-on-oom heeds that.
func OutOfMemory(c *engine.Call) bool {
	limit := c.Config.Maxmemory
	return limit != 0 && uint64(memory.Used(c.Engine)) > limit && !settings.IgnoreOOM(c.Config)
}

// ReplyOOM answers an FT.SEARCH or FT.AGGREGATE that is not run. Its arguments count only for the reply's shape.
func ReplyOOM(c *engine.Call) error {
	if settings.FailOnOOM(c.Config) {
		return errOOM
	}
	var o Options
	w, cursor := c.Reply, false
	for args := words.Cursor(c.Args.All()[1:]); args.More(); {
		switch {
		case args.Flag("WITHCURSOR"):
			cursor = true
		case args.Flag("FORMAT"):
			if err := o.takeFormat(&args); err != nil {
				return err
			}
		default:
			args = args[1:]
		}
	}
	if cursor {
		w.Array(2)
	}
	if w.RESP3 {
		o.BeginResults(w).Array(0)
		EndResults(w, 0, []string{oomWarning})
	} else {
		w.Array(1)
		w.Int(0)
	}
	if cursor {
		w.Int(0)
	}
	return nil
}

// ReplyHybridOOM answers an FT.HYBRID that is not run.
func ReplyHybridOOM(c *engine.Call) error {
	if settings.FailOnOOM(c.Config) {
		return errOOM
	}
	w := c.Reply
	w.Map(4)
	w.Status("total_results")
	w.Int(0)
	w.Status("results")
	w.Array(0)
	w.Status("warnings")
	WriteStatuses(w, []string{oomWarning})
	w.Status("execution_time")
	return w.Double(0)
}

// writeOOMShards writes the shards in the profile of a query that was not run.
func (pr *Profile) writeOOMShards(w *resp.Writer, hybrid bool) {
	if hybrid {
		w.Array(0)
		return
	}
	w.Array(1)
	pr.Warnings = []string{shardOOMWarning}
	pr.write(w, false)
}
