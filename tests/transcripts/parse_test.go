package transcripts

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A transcript is a parsed file. Writing out its steps in order gives the file back.
type transcript struct {
	protocols []int
	steps     []*step
}

// A step is one thing that the author wrote, with the recorded lines under it.
type step struct {
	line   int
	source string
	verb   string // ">", ">>", a directive's name, or "" for a comment or blank line
	conn   string
	words  []word
	pause  time.Duration
	marks  marks
	// replies holds the recorded lines by protocol. In a file that runs under both,
	// RESP3's are nil where they are the same as RESP2's.
	replies map[int][]string
}

// A word is bare if it was not quoted; only then can it be a mark or a $name.
type word struct {
	text string
	bare bool
}

const resp3Prefix = "resp3: "

var (
	commandLine   = regexp.MustCompile(`(?s)^(\w*)(>>?) (.*)$`)
	directiveLine = regexp.MustCompile(`^(resp|config|close|sleep|wait|---)(?: +(.*))?$`)
	replyLine     = regexp.MustCompile(`^(resp3: )?(\w*< |[("\[{]|[A-Z]+$)`)
	continuation  = regexp.MustCompile(`^[ \t]+\S`)
	wordRange     = regexp.MustCompile(`\{(\d+)\.\.(\d+) ([^}]*)\}`)
	nextWord      = regexp.MustCompile(`^\s*(?:("(?:[^"\\]|\\.)*"|'[^']*')(?:\*(\d+))?|([^\s"']\S*))(?:\s+|$)`)
)

func parse(text string) (*transcript, error) {
	tr := &transcript{protocols: []int{2}}
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		number, source := i+1, lines[i]
		for commandLine.MatchString(source) && i+1 < len(lines) && continuation.MatchString(lines[i+1]) {
			i++
			source += "\n" + lines[i]
		}
		if err := tr.add(number, source); err != nil {
			return nil, fmt.Errorf("%d: %w", number, err)
		}
	}
	return tr, nil
}

func (tr *transcript) add(number int, source string) (err error) {
	s := &step{line: number, source: source, replies: map[int][]string{}}
	if m := commandLine.FindStringSubmatch(source); m != nil {
		s.conn, s.verb = m[1], m[2]
		if s.words, err = splitWords(m[3]); err == nil {
			s.words, s.marks, err = cutMarks(s.words)
		}
	} else if m := directiveLine.FindStringSubmatch(source); m != nil {
		s.verb = m[1]
		err = tr.parseDirective(s, m[2])
	} else if replyLine.MatchString(source) && len(tr.steps) > 0 {
		last, protocol := tr.steps[len(tr.steps)-1], tr.protocols[0]
		if rest, ok := strings.CutPrefix(source, resp3Prefix); ok {
			source, protocol = rest, 3
		}
		last.replies[protocol] = append(last.replies[protocol], source)
		return nil
	} else if source != "" && source[0] != '#' {
		err = fmt.Errorf("%q is no command, directive, reply or comment", source)
	}
	tr.steps = append(tr.steps, s)
	return err
}

func (tr *transcript) parseDirective(s *step, rest string) (err error) {
	switch s.verb {
	case "resp":
		tr.protocols = map[string][]int{"2": {2}, "3": {3}, "2 3": {2, 3}}[rest]
		if tr.protocols == nil {
			return errors.New(`resp takes "2", "3" or "2 3"`)
		}
	case "config":
		if s.words, err = splitWords(rest); err == nil && len(s.words) < 2 {
			return errors.New("config takes a name and a value")
		}
	case "close":
		s.conn = rest
	case "sleep", "wait":
		s.pause, err = time.ParseDuration(rest)
	}
	return err
}

func splitWords(text string) ([]word, error) {
	text = wordRange.ReplaceAllStringFunc(text, func(group string) string {
		m := wordRange.FindStringSubmatch(group)
		from, _ := strconv.Atoi(m[1])
		to, _ := strconv.Atoi(m[2])
		var all []string
		for i := from; i <= to; i++ {
			all = append(all, counted(m[3], i))
		}
		return strings.Join(all, " ")
	})
	var words []word
	for text != "" {
		m := nextWord.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("bad quoting at %.40s", text)
		}
		text = text[len(m[0]):]
		if m[3] != "" {
			words = append(words, word{m[3], true})
			continue
		}
		inner := m[1][1 : len(m[1])-1]
		if m[1][0] == '"' {
			var err error
			if inner, err = strconv.Unquote(strings.ReplaceAll(m[1], "\n", `\n`)); err != nil {
				return nil, fmt.Errorf("bad escape in %.40s", m[1])
			}
		}
		if times, err := strconv.Atoi(m[2]); err == nil {
			inner = strings.Repeat(inner, times)
		}
		words = append(words, word{inner, false})
	}
	return words, nil
}

func counted(text string, i int) string { return strings.ReplaceAll(text, "%", strconv.Itoa(i)) }

// expected returns the lines recorded for a protocol.
func (s *step) expected(protocol int) []string {
	if lines := s.replies[protocol]; lines != nil {
		return lines
	}
	return s.replies[2]
}

func (tr *transcript) String() string {
	var b strings.Builder
	for _, s := range tr.steps {
		b.WriteString(s.source + "\n")
		prefix := ""
		for _, protocol := range tr.protocols {
			for _, line := range s.replies[protocol] {
				b.WriteString(prefix + line + "\n")
			}
			prefix = resp3Prefix
		}
	}
	return b.String()
}
