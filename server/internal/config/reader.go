package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/understudy-db/understudy/server/internal/resp"
)

// These limits end an include that multiplies, and a file that is no configuration.
const (
	maxFileSize = 16 << 20
	maxFiles    = 1000
)

// A reader applies files and directives to a Config.
type reader struct {
	config *Config
	files  int      // how many have been read
	open   []string // those being read, outermost first

	throwaway *throwaway // nil unless the server is one
}

// ApplyArgs takes redis-server's arguments, less the program's name:
//
//	[file] [--directive value ...] [-]
//
// The file is read first, then stdin if "-" is the first or last argument, and
// then the directives. After an error, c should be thrown away.
func (c *Config) ApplyArgs(args []string, stdin io.Reader) error {
	return (&reader{config: c}).args(args, stdin)
}

func (r *reader) args(args []string, stdin io.Reader) error {
	if slices.Contains(args, "--sentinel") { // before its file, whose faults would only mislead
		return fmt.Errorf("--sentinel: %w", errSentinel)
	}
	fromStdin := false
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		var err error
		if r.config.File, err = filepath.Abs(args[0]); err != nil {
			return err
		}
		if err := r.file(args[0]); err != nil {
			return err
		}
		args = args[1:]
	} else if len(args) > 0 && args[0] == "-" {
		fromStdin, args = true, args[1:]
	}
	if len(args) > 0 && args[len(args)-1] == "-" {
		fromStdin, args = true, args[:len(args)-1]
	}
	if fromStdin {
		if err := r.read("standard input", stdin); err != nil {
			return err
		}
	}
	lines, err := groupArgs(args)
	if err != nil {
		return err
	}
	for _, words := range lines {
		if err := r.directive("command line", words); err != nil {
			return err
		}
	}
	return nil
}

// groupArgs sorts arguments into directives. One that starts with "--" begins
// the next, unless it is a directive's first value; only save may have none.
// A single argument may also hold a whole line, as in "--port 7000".
func groupArgs(args []string) ([][]string, error) {
	var lines [][]string
	wantValue := false
	for _, arg := range args {
		line, isName := strings.CutPrefix(arg, "--")
		switch {
		case isName && !wantValue:
			words, err := splitLine(line)
			if err != nil {
				return nil, fmt.Errorf("command line: %w", err)
			}
			if len(words) == 0 {
				return nil, errors.New("command line: '--' must be followed by a directive's name")
			}
			lines = append(lines, words)
			wantValue = len(words) == 1 && !strings.EqualFold(words[0], "save")
		case len(lines) == 0:
			lines = append(lines, []string{arg})
		default:
			lines[len(lines)-1] = append(lines[len(lines)-1], arg)
			wantValue = false
		}
	}
	return lines, nil
}

// include reads a file or, in order, all that match a pattern.
func (r *reader) include(pattern string) error {
	paths := []string{r.config.Path(pattern)}
	if strings.ContainsAny(pattern, "*?[") {
		var err error
		if paths, err = filepath.Glob(paths[0]); err != nil {
			return err
		}
	}
	for _, path := range paths {
		if err := r.file(path); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) file(path string) error {
	if r.files++; r.files > maxFiles {
		return fmt.Errorf("more than %d files are included", maxFiles)
	}
	if slices.Contains(r.open, path) {
		return fmt.Errorf("%s includes itself", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("can't open config file '%s': %w", path, SystemReason(err))
	}
	defer func() { _ = f.Close() }() // it was only read
	r.open = append(r.open, path)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return r.read(path, f)
}

func (r *reader) read(name string, in io.Reader) error {
	lines, err := readLines(in)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for i, line := range lines {
		words, err := splitLine(line)
		if err == nil && len(words) == 0 {
			continue
		}
		where := fmt.Sprintf("%s, line %d", name, i+1)
		if err != nil {
			return fmt.Errorf("%s: %w", where, err)
		}
		if err := r.directive(where, words); err != nil {
			return err
		}
	}
	return nil
}

// toUTF8 drops a byte order mark, and converts the text if that says it is UTF-16.
func toUTF8(text []byte) []byte {
	for mark, order := range map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if rest, marked := bytes.CutPrefix(text, []byte(mark)); marked {
			var units []uint16
			for ; len(rest) >= 2; rest = rest[2:] {
				units = append(units, order.Uint16(rest))
			}
			if len(rest) > 0 {
				units = append(units, utf8.RuneError)
			}
			return []byte(string(utf16.Decode(units)))
		}
	}
	return bytes.TrimPrefix(text, []byte("\ufeff"))
}

// PlainText gives a file's text in UTF-8 with Unix's line ends, whatever its byte order mark and line ends.
func PlainText(text []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(toUTF8(text)))
}

// readLines returns the lines of a file's PlainText.
func readLines(in io.Reader) ([]string, error) {
	text, err := io.ReadAll(io.LimitReader(in, maxFileSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxFileSize:
		return nil, fmt.Errorf("larger than %d MB", maxFileSize>>20)
	}
	plain := PlainText(text)
	switch {
	case strings.Contains(plain, "\x00"):
		return nil, errors.New("holds NUL bytes: save it as UTF-8 text")
	case plain == "":
		return nil, nil
	}
	return strings.Split(strings.TrimSuffix(plain, "\n"), "\n"), nil
}

// splitLine returns a line's words, of which a comment has none.
func splitLine(line string) ([]string, error) {
	if line = strings.Trim(line, " \t"); isComment(line) {
		return nil, nil
	}
	return splitQuoted(line)
}

func splitQuoted(line string) ([]string, error) {
	words, ok := resp.SplitLine([]byte(line))
	if !ok {
		return nil, Reason("Unbalanced quotes in configuration line")
	}
	return mapped(words, func(word []byte) string { return string(word) }), nil
}
