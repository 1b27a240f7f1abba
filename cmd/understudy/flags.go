package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// flags is a command line from which the program takes its own options, those that are no directives.
// As with directives, the last value wins.
type flags struct {
	rest []string // what has not been taken: [redis.conf] [--directive value ...]
	err  error    // what was wrong with the options taken so far
}

func (f *flags) failf(format string, args ...any) {
	f.err = errors.Join(f.err, fmt.Errorf(format, args...))
}

// text takes an option and its value. needs says what that is, such as "a name".
func (f *flags) text(name, needs string) (value string, given bool) {
	for i := slices.Index(f.rest, name); i >= 0; i = slices.Index(f.rest, name) {
		if i == len(f.rest)-1 {
			f.failf("%s needs %s", name, needs)
			f.rest = f.rest[:i]
			return "", false
		}
		value, given = f.rest[i+1], true
		f.rest = slices.Concat(f.rest[:i], f.rest[i+2:])
	}
	return value, given
}

// count takes an option whose value is a number.
func (f *flags) count(name string, otherwise int) int {
	value, given := f.text(name, "a number")
	if !given {
		return otherwise
	}
	n, err := strconv.Atoi(value)
	if err != nil {
		f.failf("%s needs a number", name)
	}
	return n
}

// yes takes an option whose value is yes or no, and by default no.
func (f *flags) yes(name string) bool {
	value, given := f.text(name, "yes or no")
	if value = strings.ToLower(value); given && value != "yes" && value != "no" {
		f.failf("%s needs yes or no", name)
	}
	return value == "yes"
}
