package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
	"strings"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/trace"
)

//go:embed page/index.html page/style.css page/*.js
var assets embed.FS

// The bounds of the events in a page.
const (
	pageEvents = 500_000  // keeps the list within the height that browsers allow an element
	pageBytes  = 64 << 20 // a binary byte takes six, so a full record could pass the longest string that browsers allow
)

// Page returns the log, and the present state of its scope, as one HTML file that needs nothing else.
// page/trace.d.ts describes the data in it.
func Page(s control.Scope, log *Log, title string) []byte {
	style, script := asset("page/style.css"), bundle()
	head, tail, _ := strings.Cut(strings.NewReplacer(
		"{style-hash}", hashOf(style), "{script-hash}", hashOf(script), "/*style*/", style, "/*script*/", script,
	).Replace(asset("page/index.html")), "{data}")

	first := log.firstOnPage()
	w := writer{}
	w.begin('{')
	w.field("title").text(title)
	w.field("lost").number(int64(log.Lost + first))
	w.flag("recording", log.Recording)
	w.field("unusedFaults").texts(s.Ledger().Unused())
	w.field("events").begin('[')
	for i := first; i < len(log.Events); i++ {
		e := &log.Events[i]
		w.event(e, log.Port(e.Node), log.find(e.Cause)-first)
	}
	w.end(']')
	w.nodes(s, log)
	w.end('}')
	return append(append([]byte(head), w.out...), tail...)
}

// firstOnPage returns the index of the oldest event that there is room for.
func (l *Log) firstOnPage() int {
	var w writer
	first, room := len(l.Events), pageBytes
	for ; first > max(0, len(l.Events)-pageEvents); first-- {
		w.out = w.out[:0]
		w.event(&l.Events[first-1], 0, -1)
		if room -= len(w.out); room < 0 {
			break
		}
	}
	return first
}

// asset returns a file as a browser hashes it, which is without the carriage returns of a Windows checkout.
func asset(name string) string {
	text, _ := assets.ReadFile(name) // it is embedded
	return strings.ReplaceAll(string(text), "\r", "")
}

// bundle joins the modules into one, with main.js, the only one that acts as it loads, at the end.
// So each must keep an import on one line, and no two may have a top-level name in common.
func bundle() string {
	const main = "page/main.js"
	names, _ := fs.Glob(assets, "page/*.js") // the pattern is sound
	var script strings.Builder
	add := func(name string) {
		for line := range strings.Lines(asset(name)) {
			if !strings.HasPrefix(line, "import ") {
				script.WriteString(strings.TrimPrefix(line, "export "))
			}
		}
	}
	for _, name := range names {
		if name != main {
			add(name)
		}
	}
	add(main)
	return script.String()
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// event takes the index of its cause, which is negative for none.
func (w *writer) event(e *trace.Event, port, cause int) {
	w.begin('{')
	w.field("kind").text(e.Kind.String())
	w.field("at").number(e.At.Microseconds())
	w.field("clock").number(e.Clock)
	if !e.OfGroup() {
		w.count("port", port)
	}
	w.count("client", int(e.Client))
	w.count("db", e.DB)
	if e.Name != "" {
		w.field("name").text(e.Name)
	}
	if cause >= 0 {
		w.field("cause").number(int64(cause))
	}
	w.flag("inExec", e.Flags&trace.InExec != 0)
	w.flag("inScript", e.Flags&trace.InScript != 0)
	w.flag("blocked", e.Flags&trace.Blocked != 0)
	w.flag("fromGo", e.Flags&trace.FromGo != 0)
	if e.Row != nil {
		w.field("command").text(e.Row.FullName)
		w.flag("writes", e.Row.Flags&spec.Write != 0)
	}
	w.field("args").texts(e.Args)
	w.field("keys").texts(e.Keys())
	if e.Kind != trace.Command && e.Kind != trace.Woken {
		w.field("text").text(e.Text)
	} else if replies := repliesOf(e); len(replies) == 1 {
		w.field("reply").value(&replies[0])
	} else if len(replies) > 1 {
		w.field("reply").value(&value{kind: '*', items: replies})
	}
	w.end('}')
}

func (w *writer) value(v *value) {
	w.begin('{')
	if w.field("type").text(string(v.kind)); v.aggregate() {
		w.field("items").begin('[')
		for i := range v.items {
			w.value(&v.items[i])
		}
		w.end(']')
	} else {
		w.field("text").text(v.text)
	}
	w.count("missing", v.missing)
	w.end('}')
}
