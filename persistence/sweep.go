package persistence

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The endings of a log's files.
const (
	baseRDB      = "base.rdb"
	baseCommands = "base.aof"
	incremental  = "incr.aof"
)

// sweep removes the files that rewrites have left behind, finished or not. The
// manifest must be durable, and no rewrite may be in progress.
func (l *Log) sweep() {
	a, live := l.aof, l.listed.live()
	names, _ := a.FS.List(a.folder()) // a leftover only wastes space
	interrupted := slices.Contains(names, filepath.Base(l.tempManifest()))
	for _, name := range names {
		if l.leftByRewrite(name, interrupted) && !slices.ContainsFunc(l.garbage, named(name)) {
			l.garbage = append(l.garbage, part{name: name})
		}
	}
	l.garbage = slices.DeleteFunc(l.garbage, func(p part) bool {
		if slices.ContainsFunc(live, named(p.name)) {
			return true
		}
		err := a.FS.Remove(a.path(p.name))
		return err == nil || errors.Is(err, fs.ErrNotExist)
	})
	if interrupted && len(l.garbage) == 0 {
		_ = a.FS.Remove(l.tempManifest())
	}
}

func named(name string) func(part) bool { return func(p part) bool { return p.name == name } }

// leftByRewrite reports whether a file has a name that this log has outgrown, or that an interrupted rewrite was writing.
// Any other may be somebody's only copy: say that they lost the manifest, or took its last line out.
func (l *Log) leftByRewrite(name string, interrupted bool) bool {
	number, suffix, _ := strings.Cut(strings.TrimPrefix(name, l.aof.FileName+"."), ".")
	seq, _ := strconv.ParseInt(number, 10, 63)
	if seq <= 0 || name != l.newPart(seq-1, suffix).name {
		return false
	}
	switch m := &l.listed; suffix {
	case baseRDB, baseCommands:
		return seq <= m.base.seq || interrupted && seq == m.base.seq+1
	case incremental:
		return seq < m.increments[0].seq || interrupted && seq == m.lastSeq()+1
	}
	return false
}
