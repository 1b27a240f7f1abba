package adapt

import "strings"

// Names is names, for the test that needs the command table.
var Names = names

// Words lists the words that the rules name their rows by.
func Words() (words []string) {
	for _, s := range steps() {
		for _, r := range s.rules {
			words = append(words, strings.Fields(r.rows)...)
		}
	}
	return words
}
