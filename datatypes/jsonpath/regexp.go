package jsonpath

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The limits of a regular expression.
const (
	MaxRegexpBytes = 4096
	maxCount       = 1000    // of a repetition, in package regexp
	maxProgram     = 1 << 16 // instructions, once counted repetitions are written out
)

// ErrRegexpTooLarge ends a search that meets a regular expression that is past those limits.
var ErrRegexpTooLarge = errors.New("the regular expression is too large")

// ErrRegexpUnsupported ends a search that meets an expression that is valid in Redis, and that package regexp cannot say.
var ErrRegexpUnsupported = errors.New("the regular expression has a flag, a class, a boundary or a count that this server does not support")

var errInvalidRegexp = errors.New("invalid regular expression")

// A regexpCache keeps the last few expressions compiled.
type regexpCache struct {
	kept [4]compiledRegexp
	next int
}

type compiledRegexp struct {
	pattern string
	regexp  *regexp.Regexp // nil if it is invalid, and then it matches nothing
	program int            // about how many instructions it has; 0 in an unused place of the cache
}

// matches reports whether some part of a text matches a pattern. It pays beforehand for the longest that this can take.
func (f *Finder) matches(text, pattern []byte) bool {
	r := f.compiled(pattern)
	return r.regexp != nil && f.spend((len(text)+1)*r.program/4) && r.regexp.Match(text)
}

func (f *Finder) compiled(pattern []byte) (r compiledRegexp) {
	cache := &f.regexps
	for _, r := range &cache.kept {
		if r.program > 0 && r.pattern == string(pattern) {
			return r
		}
	}
	if len(pattern) > MaxRegexpBytes {
		f.err = ErrRegexpTooLarge
		return r
	}
	r = compiledRegexp{pattern: string(pattern), program: 1}
	expression, invalid := translate(r.pattern)
	if invalid == ErrRegexpUnsupported {
		f.err = invalid
	}
	if !f.spend(parseSteps(expression)) {
		return r
	}
	if parsed, err := syntax.Parse(expression, syntax.Perl); invalid == nil && mayBeValid(err) {
		f.err = ErrRegexpUnsupported
		return r
	} else if invalid == nil && err == nil {
		if r.program = programSize(parsed); r.program > maxProgram {
			f.err = ErrRegexpTooLarge
		}
		if !f.spend(8 * r.program) {
			return r
		}
		r.regexp, _ = regexp.Compile(expression)
	}
	cache.kept[cache.next], cache.next = r, (cache.next+1)%len(cache.kept)
	return r
}

// mayBeValid reports whether package regexp has refused what Redis may take: a Unicode property that
// it does not know, or counts one within another whose product is over maxCount.
func mayBeValid(err error) bool {
	var refusal *syntax.Error
	if !errors.As(err, &refusal) {
		return false
	}
	isProperty := refusal.Code == syntax.ErrInvalidCharRange && strings.HasPrefix(strings.ToLower(refusal.Expr), `\p`)
	return isProperty || refusal.Code == syntax.ErrInvalidRepeatSize
}

// parseSteps pays for parsing, in which a Unicode class, and above all a wide range that ignores case, is slow.
func parseSteps(expression string) int {
	steps := 16*len(expression) + 1024*strings.Count(strings.ToLower(expression), `\p`)
	for i := 1; i < len(expression) && strings.Contains(expression, "(?"); i++ {
		if expression[i-1] == '-' && (expression[i] >= 0x80 || strings.HasPrefix(expression[i:], `\x`)) {
			steps += 1 << 18
		}
	}
	return steps
}

func programSize(r *syntax.Regexp) int {
	size := 1
	if r.Op == syntax.OpLiteral {
		size = len(r.Rune)
	}
	for _, sub := range r.Sub {
		size += programSize(sub)
	}
	if r.Op == syntax.OpRepeat {
		size *= max(r.Min, r.Max, 1)
	}
	return min(size, maxProgram+1)
}

// translate respells an expression in the syntax of Rust's regex crate, which Redis uses, for package regexp.
// There \d, \s and \w cover all of Unicode, a repetition may be repeated, and a brace must begin a count.
func translate(pattern string) (expression string, err error) {
	var (
		out      string
		groups   []int // where each open one begins in out
		atom     = -1  // where the last thing that can be repeated begins
		repeated bool
		names    []string
	)
	for rest := pattern; rest != ""; {
		if n := repetitionSize(rest); n > 0 && atom >= 0 {
			if err := checkCounts(rest[:n]); err != nil {
				return "", err
			}
			if repeated {
				out = out[:atom] + "(?:" + out[atom:] + ")"
			}
			out, rest, repeated = out+rest[:n], rest[n:], true
			continue
		}
		piece, n := rest[:1], 1
		start := len(out)
		switch rest[0] {
		case '{':
			if atom >= 0 && repetitionSize(strings.ReplaceAll(rest, " ", "")) > 0 { // a count with spaces
				return "", ErrRegexpUnsupported
			}
			return "", errInvalidRegexp
		case '(':
			if groups, start = append(groups, start), -1; strings.HasPrefix(rest, "(?") {
				if flags := rest[2 : len(rest)-len(strings.TrimLeft(rest[2:], "imsUxuR-"))]; strings.ContainsAny(flags, "xuR") {
					return "", ErrRegexpUnsupported
				}
				piece, n = "(?", 2
				if name, size := groupName(rest); size > 0 {
					if !isGroupName(name) || slices.Contains(names, name) {
						return "", errInvalidRegexp
					}
					names, piece, n = append(names, name), "(", size // package regexp has other rules for names
				}
			}
		case ')':
			if len(groups) == 0 {
				return "", errInvalidRegexp
			}
			start, groups = groups[len(groups)-1], groups[:len(groups)-1]
		case '|':
			start = -1
		case '\\':
			for _, edge := range [...]string{`\<`, `\>`, `\b{start`, `\b{end`} { // of a word, on one side only
				if strings.HasPrefix(rest, edge) {
					return "", ErrRegexpUnsupported
				}
			}
			piece, n = translateEscape(rest, false)
		case '[':
			if piece, n, err = translateClass(rest); err != nil {
				return "", err
			}
		default:
			if piece = rest[:1]; rest[0]&0xc0 == 0x80 { // within a character
				start = atom
			}
		}
		if n == 0 {
			return "", errInvalidRegexp
		}
		out, rest, atom, repeated = out+piece, rest[n:], start, false
	}
	return out, nil
}

// groupName returns the name of the group with which s begins, and the length of its opening, or 0 if it has no name.
func groupName(s string) (name string, n int) {
	opening, _, closed := strings.Cut(s, ">")
	for _, prefix := range [...]string{"(?P<", "(?<"} {
		if name, found := strings.CutPrefix(opening, prefix); found && closed {
			return name, len(opening) + 1
		}
	}
	return "", 0
}

func isGroupName(name string) bool {
	for i, r := range name {
		mayFollow := unicode.IsNumber(r) || strings.ContainsRune(".[]", r)
		if !unicode.IsLetter(r) && r != '_' && (i == 0 || !mayFollow) {
			return false
		}
	}
	return name != ""
}

func checkCounts(repetition string) error {
	from, to, _ := strings.Cut(strings.Trim(repetition, "{}?"), ",")
	least, _ := strconv.Atoi(from)
	most, _ := strconv.Atoi(to)
	if max(least, most) > maxCount {
		return ErrRegexpUnsupported
	} else if to != "" && least > most {
		return errInvalidRegexp
	}
	return nil
}

// repetitionSize is the length of the repetition, lazy or not, with which s begins, or 0.
func repetitionSize(s string) int {
	n := 1
	if s[0] == '{' {
		count, _, closed := strings.Cut(s[1:], "}")
		if !closed || count == "" || count[0] == ',' || strings.Trim(count, "0123456789") != "" && strings.Trim(count, "0123456789") != "," {
			return 0
		}
		n = len(count) + 2
	} else if !strings.Contains("*+?", s[:1]) {
		return 0
	}
	if strings.HasPrefix(s[n:], "?") {
		n++
	}
	return n
}

// translateClass respells the bracketed class with which s begins, and returns its length.
func translateClass(s string) (class string, n int, err error) {
	n = len(s) - len(strings.TrimPrefix(s[1:], "^"))
	class = s[:n]
	for first := true; n < len(s); first = false {
		piece, size := s[n:n+1], 1
		if piece == `\` {
			if piece, size = translateEscape(s[n:], true); size == 0 {
				break
			}
		} else if end := strings.Index(s[n:], ":]"); strings.HasPrefix(s[n:], "[:") && end > 0 {
			piece, size = s[n:n+end+2], end+2
		} else if piece == "[" && strings.Count(s, "]") > 1 || strings.Contains("&-~", piece) && strings.HasPrefix(s[n+1:], piece) {
			return "", 0, ErrRegexpUnsupported // a class within a class, or an operation on sets
		}
		if class, n = class+piece, n+size; piece == "]" && !first {
			return class, n, nil
		}
	}
	return "", 0, errInvalidRegexp
}

// translateEscape respells the escape with which s begins, and returns its length, or 0 if it is invalid.
func translateEscape(s string, inClass bool) (escape string, n int) {
	if len(s) < 2 || s[1]-'0' <= 9 || strings.Contains("QEC", s[1:2]) {
		return "", 0
	}
	switch s[1] {
	case 'd':
		return `\p{Nd}`, 2
	case 'D':
		return `\P{Nd}`, 2
	case 'w', 's', 'W', 'S':
		members := `\pL\pM\p{Nl}\p{Nd}\p{Pc}`
		others := `\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pS\pZ\pC`
		if s[1]|0x20 == 's' {
			members, others = `\t-\r\x85\pZ`, `\000-\010\016-\037\177-\204\206-\237\pL\pM\pN\pP\pS\p{Cf}\p{Co}\p{Cn}`
		}
		switch negated := s[1] < 'a'; {
		case negated && inClass: // where package regexp cannot negate
			return others, 2
		case negated:
			return "[^" + members + "]", 2
		case inClass:
			return members, 2
		}
		return "[" + members + "]", 2
	case 'p', 'P', 'x', 'u', 'U':
		n = min(len(s), 2+[...]int{1, 1, 2, 4, 8}[strings.IndexByte("pPxuU", s[1])])
		if strings.HasPrefix(s[2:], "{") {
			n = strings.IndexByte(s, '}') + 1
		}
		if n > 0 && s[1]|0x20 == 'u' {
			return `\x{` + strings.Trim(s[2:n], "{}") + "}", n
		}
		return s[:n], n
	}
	return s[:2], 2
}
