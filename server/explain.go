package server

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/trace/report"
)

// explain tells what a failed test did to the server, if that has recorded it from the start.
// A group is explained once, by its last member, whose cleanup is the first to run.
func (s *Server) explain(t TB) {
	const shown = 200
	scope, recorded, busy := s.scope(), false, false
	scope.Inspect(func(p *control.Panel, _ bool) { scope.Group, recorded = p.Group, s.engine.Config.TestLog > 0 })
	if scope.Group != nil {
		members := scope.Group.Members()
		scope.Node, recorded = nil, recorded && members[len(members)-1] == s.engine
	}
	if !recorded {
		return
	}
	log := report.Read(scope)
	lines := log.Lines(shown)
	t.Logf("understudy: the last %d of %d events:\n%s", len(lines), len(log.Events)+log.Lost, strings.Join(append(lines, ""), "\n"))
	if scope.Inspect(func(_ *control.Panel, inScript bool) { busy = busy || inScript }); !busy {
		t.Logf("understudy: the data:\n%s", show(scope, "*"))
	}
	name := "test"
	if named, ok := t.(interface{ Name() string }); ok {
		name = named.Name()
	}
	if path, err := saveTrace(name, report.Page(scope, log, name)); err != nil {
		t.Logf("understudy: the trace was not written: %v", err)
	} else {
		t.Logf("understudy: the trace is in %s", path)
	}
}

// saveTrace makes a file that only the user can read. It is not in the test's own folder, which goes when the test ends.
func saveTrace(test string, page []byte) (path string, err error) {
	dir := os.Getenv("UNDERSTUDY_TRACE_DIR")
	if dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
	}
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, test)
	file, err := os.CreateTemp(dir, "understudy-"+name[:min(len(name), 80)]+"-*.html")
	if err != nil {
		return "", err
	}
	_, err = file.Write(page)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	return filepath.Abs(file.Name())
}
