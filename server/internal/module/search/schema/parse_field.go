package schema

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// Alter adds the fields of an FT.ALTER: all of them or, if it fails, none.
func (s *Schema) Alter(args words.Cursor, checks Checks) error {
	next := *s
	next.Fields = slices.Clip(s.Fields)
	if err := next.addFields(args, checks, false); err != nil {
		return err
	}
	*s = next
	return nil
}

func (s *Schema) addFields(args words.Cursor, checks Checks, creating bool) error {
	if !args.More() {
		return failure.ParseArgs.Error("Fields arguments are missing")
	}
	for args.More() {
		if len(s.Fields) == MaxFields {
			return failure.LimitOver.Errorf("Schema is limited to %d fields", MaxFields)
		}
		f := &Field{Weight: 1}
		f.Path, _ = args.Text()
		if f.Name = f.Path; args.Flag("AS") {
			var err error
			if f.Name, err = args.Text(); err != nil {
				return failure.ParseArgs.Error("AS requires an argument")
			}
		}
		if s.Field(f.Name) != nil {
			return failure.QueryBad.Errorf("Duplicate field in schema - %s", f.Name)
		}
		if err := s.parseField(f, &args, checks); err != nil {
			return err
		}
		if f.hasTextID() {
			switch {
			case s.TextFields == MaxTextFields:
				return failure.LimitOver.Errorf("Schema is limited to %d TEXT fields", MaxTextFields)
			case s.TextFields < NarrowTextFields || s.Wide || s.NoFields:
			case creating:
				s.Wide = true
			default:
				return failure.LimitOver.Error("Cannot add more fields. Declare index with wide fields to allow adding unlimited fields")
			}
		}
		if s.JSON && f.Type != Vector {
			if err := s.checkPath(f, checks); err != nil {
				return err
			}
		}
		s.Add(f)
	}
	return nil
}

// checkPath looks only at the paths that Redis does. Any other that is not valid matches nothing.
func (s *Schema) checkPath(f *Field, checks Checks) error {
	aliased := func(f *Field) bool { return f.Name != f.Path }
	ordered := f.hasTextID() && !s.NoOffsets && (aliased(f) || slices.ContainsFunc(s.Fields, aliased))
	if !ordered && f.Type != Vector {
		return nil
	}
	valid, static := checks.Path(f.Path)
	if !valid {
		return failure.PathBad.Errorf("Invalid JSONPath '%s' in attribute '%s' in index '%s'", f.Path, f.Name, s.Name)
	}
	f.Multi, f.Unordered = !static && !ordered, !static && ordered
	return nil
}

func (f *Field) hasTextID() bool { return f.Type == Text && !f.NoIndex }

// Add appends a field, and gives it its numbers.
func (s *Schema) Add(f *Field) {
	f.Index, f.TextID, f.SortSlot = len(s.Fields), -1, -1
	if f.hasTextID() {
		f.TextID = s.TextFields
		s.TextFields++
	}
	if f.Sortable {
		f.SortSlot = s.Sortables
		s.Sortables++
	}
	s.Fields = append(s.Fields, f)
}

func (s *Schema) parseField(f *Field, args *words.Cursor, checks Checks) (err error) {
	if !args.More() {
		return failure.ParseArgs.Errorf("Field `%s` does not have a type", f.Name)
	}
	i := slices.IndexFunc(typeNames[:], args.Flag)
	if i < 0 {
		return failure.ParseArgs.Errorf("Invalid field type for field `%s`", f.Name)
	}
	switch f.Type = Type(i); f.Type {
	case Text:
		err = f.parseWordOptions(args, f.parseTextOption)
	case Tag:
		if !s.JSON {
			f.Separator = ','
		}
		err = f.parseWordOptions(args, f.parseTagOption)
	case Vector:
		if s.JSON {
			if err := s.checkPath(f, checks); err != nil {
				return err
			}
		}
		if f.Vector, err = parseVector(args); err == nil {
			err = f.Vector.checkSize(checks.VectorSize)
		}
		f.IndexMissing = args.Flag("INDEXMISSING")
		return err
	case GeoShape:
		if f.Flat = args.Flag("FLAT"); !f.Flat {
			args.Flag("SPHERICAL")
		}
		fallthrough
	default:
		f.IndexMissing = args.Flag("INDEXMISSING")
	}
	for err == nil {
		if args.Flag("SORTABLE") {
			f.Sortable = true
			f.UNF = args.Flag("UNF") || f.UNF || f.Type == Numeric || f.CaseSensitive || s.JSON
		} else if args.Flag("NOINDEX") {
			f.NoIndex = true
		} else {
			break
		}
	}
	if err == nil && f.NoIndex && f.IndexMissing {
		return failure.ParseArgs.Errorf("'Field cannot be defined with both `NOINDEX` and `INDEXMISSING` `%s` '", f.Name)
	}
	return err
}

// parseWordOptions reads the options that TEXT and TAG share, and those that own knows.
func (f *Field) parseWordOptions(args *words.Cursor, own func(*words.Cursor) (known bool, err error)) error {
	for {
		switch {
		case args.Flag("WITHSUFFIXTRIE"):
			f.WithSuffixTrie = true
		case args.Flag("INDEXEMPTY"):
			f.IndexEmpty = true
		case args.Flag("INDEXMISSING"):
			f.IndexMissing = true
		default:
			if known, err := own(args); !known || err != nil {
				return err
			}
		}
	}
}

func (f *Field) parseTextOption(args *words.Cursor) (known bool, err error) {
	switch {
	case args.Flag("NOSTEM"):
		f.NoStem = true
	case args.Flag("WEIGHT"):
		if f.Weight, err = args.Float(); err != nil {
			return true, words.Bad("weight", err)
		}
	case args.Flag("PHONETIC"):
		matcher, err := args.Text()
		if err != nil {
			return true, failure.ParseArgs.Error("PHONETIC requires an argument")
		}
		if language, ok := strings.CutPrefix(matcher, "dm:"); !ok || !slices.Contains([]string{"en", "pt", "fr", "es"}, language) {
			return true, failure.QueryBad.Error("Matcher Format: <2 chars algorithm>:<2 chars language>. Support algorithms: double metaphone (dm). " +
				"Supported languages: English (en), French (fr), Portuguese (pt) and Spanish (es)")
		}
		f.Phonetic = true
	default:
		return false, nil
	}
	return true, nil
}

func (f *Field) parseTagOption(args *words.Cursor) (known bool, err error) {
	switch {
	case args.Flag("CASESENSITIVE"):
		f.CaseSensitive = true
	case args.Flag("SEPARATOR"):
		separator, err := args.Text()
		if err != nil {
			return true, failure.ParseArgs.Error("SEPARATOR requires an argument")
		}
		if len(separator) != 1 {
			return true, failure.ParseArgs.Errorf("Tag separator must be a single character. Got `%%s`%s", separator)
		}
		f.Separator = separator[0]
	default:
		return false, nil
	}
	return true, nil
}
