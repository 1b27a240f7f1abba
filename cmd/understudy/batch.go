package main

import (
	"errors"
	"strings"
)

// batchLine is the command line with which Windows's cmd.exe runs a batch file, and takes no part of an argument for its own syntax.
func batchLine(path string, args []string) (string, error) {
	words := []string{batchWord(path)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("a batch file cannot be given an argument of several lines")
		}
		words = append(words, batchWord(arg))
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

// batchWord quotes for cmd.exe, and for the program to which a shim passes the word on.
func batchWord(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\"%&|<>()^,;=") {
		return word // batch files see the quotes, and many compare %1 with a bare word
	}
	var quoted strings.Builder
	backslashes := 0 // those just written, which must be doubled if a quote follows
	for _, r := range word {
		switch r {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			quoted.WriteString(`%%cd:~,%`) // an empty piece of a variable follows, so that no name can
		default:
			quoted.WriteRune(r)
		}
		if backslashes++; r != '\\' {
			backslashes = 0
		}
	}
	return `"` + quoted.String() + strings.Repeat(`\`, backslashes) + `"`
}
