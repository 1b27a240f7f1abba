package persistence

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
)

// A part is one file of an append-only log.
type part struct {
	name string
	seq  int64
}

// A manifest lists the files of an append-only log, one a line:
//
//	file appendonly.aof.2.base.rdb seq 2 type b
//	file appendonly.aof.2.incr.aof seq 2 type i
type manifest struct {
	base       part // without a name if there is none
	increments []part
	history    []part // no longer needed, and not yet deleted
}

// live returns the files that hold the data, in order.
func (m *manifest) live() []part {
	if m.base.name == "" {
		return m.increments
	}
	return append([]part{m.base}, m.increments...)
}

// lastSeq is the sequence number of the newest increment, or 0.
func (m *manifest) lastSeq() int64 {
	if len(m.increments) == 0 {
		return 0
	}
	return m.increments[len(m.increments)-1].seq
}

func readManifest(r io.Reader) (manifest, error) {
	var m manifest
	lines := bufio.NewScanner(r)
	for n := 1; lines.Scan(); n++ {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		if line == "" || line[0] == '#' {
			continue
		}
		if err := m.add(line); err != nil {
			return m, fmt.Errorf("line %d: %w", n, err)
		}
	}
	if err := lines.Err(); err != nil {
		return m, err
	}
	if len(m.live()) == 0 {
		return m, errors.New("it lists no files")
	}
	return m, nil
}

func (m *manifest) add(line string) error {
	var p part
	var kind string
	for line != "" {
		var key, value string
		key, line = cutWord(line)
		value, line = cutWord(line)
		switch strings.ToLower(key) { // other keys are for replication
		case "file":
			p.name = value
		case "seq":
			p.seq, _ = strconv.ParseInt(value, 10, 63)
		case "type":
			kind = strings.ToLower(value)
		}
	}
	switch {
	case p.name == "" || p.seq <= 0:
		return errors.New("a file needs a name and a sequence number")
	case p.name != filepath.Base(p.name) || !filepath.IsLocal(p.name):
		return fmt.Errorf("%q is a path, not a file name", p.name)
	case kind == "b" && m.base.name != "":
		return errors.New("a second base file")
	case kind == "b":
		m.base = p
	case kind == "i" && p.seq <= m.lastSeq():
		return errors.New("sequence numbers do not increase")
	case kind == "i":
		m.increments = append(m.increments, p)
	case kind == "h":
		m.history = append(m.history, p)
	default:
		return fmt.Errorf("unknown file type %q", kind)
	}
	return nil
}

// cutWord splits off the first word of s, which may be in double quotes.
func cutWord(s string) (word, rest string) {
	if quoted, err := strconv.QuotedPrefix(s); err == nil && s[0] == '"' {
		word, _ = strconv.Unquote(quoted)
		rest = s[len(quoted):]
	} else if i := strings.IndexAny(s, " \t"); i >= 0 {
		word, rest = s[:i], s[i:]
	} else {
		word = s
	}
	return word, strings.TrimLeft(rest, " \t")
}

// quoteWord quotes s if it must, using only escapes that both Redis and cutWord read.
func quoteWord(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\x%02x`, c)
		} else {
			b.WriteByte(c)
		}
	}
	if b.Len() == len(s) && !strings.Contains(s, " ") {
		return s
	}
	return `"` + b.String() + `"`
}

// write lists the live files.
func (m *manifest) write(w io.Writer) error {
	var text []byte
	for i, p := range m.live() {
		kind := "i"
		if i == 0 && m.base.name != "" {
			kind = "b"
		}
		text = fmt.Appendf(text, "file %s seq %d type %s\n", quoteWord(p.name), p.seq, kind)
	}
	_, err := w.Write(text)
	return err
}
