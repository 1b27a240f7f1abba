// Package highlight is HIGHLIGHT and SUMMARIZE: it marks the words of a field that a query matched, and cuts it down to the passages around them.
package highlight

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// A Style is what to do to a field.
type Style struct {
	Highlight   bool
	Open, Close string

	Summarize bool
	Fragments int // the most passages
	Length    int // of each, in words
	Separator string
}

// over returns s, with whichever of its two halves it lacks taken from another.
func (s Style) over(other Style) Style {
	if !s.Highlight {
		s.Highlight, s.Open, s.Close = other.Highlight, other.Open, other.Close
	}
	if !s.Summarize {
		s.Summarize, s.Fragments, s.Length, s.Separator = other.Summarize, other.Fragments, other.Length, other.Separator
	}
	return s
}

// A Field is a name that follows FIELDS, with the Style of its clause.
type Field struct {
	Name  string
	Style Style
}

// Options are a command's HIGHLIGHT and SUMMARIZE clauses. The zero value has none.
type Options struct {
	Fields  []Field // in order, and perhaps repeated
	general Style   // of the clauses that name no field
	named   map[string]Style
}

// Wanted reports whether there is any clause.
func (o *Options) Wanted() bool { return o.general != Style{} || len(o.Fields) > 0 }

// StyleOf returns what to do to a field, if anything. Once a clause has named some, the others are left alone.
func (o *Options) StyleOf(name string) (Style, bool) {
	style, named := o.named[name]
	return style.over(o.general), named || len(o.Fields) == 0 && o.Wanted()
}

// ListedStyleOf is StyleOf for a field that RETURN names, which is not left alone.
func (o *Options) ListedStyleOf(name string) (Style, bool) {
	style := o.named[name].over(o.general)
	return style, style != Style{}
}

// Parse takes a clause if one is next, and reports whether it was.
func (o *Options) Parse(args *words.Cursor) (bool, error) {
	var style Style
	var clause string
	switch {
	case args.Flag("HIGHLIGHT"):
		clause, style = "HIGHLIGHT", Style{Highlight: true, Open: "<b>", Close: "</b>"}
	case args.Flag("SUMMARIZE"):
		clause, style = "SUMMARIZE", Style{Summarize: true, Fragments: 3, Length: 20, Separator: "... "}
	default:
		return false, nil
	}
	var names words.Cursor
	var err error
	if args.Flag("FIELDS") {
		names, err = args.Counted()
	}
	if err != nil || style.parse(args) != nil {
		return true, failure.ParseArgs.Error("Bad arguments for " + clause)
	}
	if len(names) == 0 {
		o.general = style.over(o.general)
	} else if o.named == nil {
		o.named = map[string]Style{}
	}
	for _, name := range names {
		f := Field{string(words.CString(name)), style}
		o.Fields, o.named[f.Name] = append(o.Fields, f), style.over(o.named[f.Name])
	}
	return true, nil
}

func (s *Style) parse(args *words.Cursor) (err error) {
	for err == nil {
		var n int64
		switch {
		case s.Highlight && args.Flag("TAGS"):
			if s.Open, err = args.Text(); err == nil {
				s.Close, err = args.Text()
			}
		case s.Summarize && args.Flag("SEPARATOR"):
			s.Separator, err = args.Text()
		case s.Summarize && args.Flag("FRAGS"):
			n, err = args.Int(0, math.MaxUint32)
			s.Fragments = int(uint16(n))
		case s.Summarize && args.Flag("LEN"):
			n, err = args.Int(0, math.MaxUint32)
			s.Length = int(uint32(n) & math.MaxInt32)
		default:
			return nil
		}
	}
	return err
}
