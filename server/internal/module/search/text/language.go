package text

import (
	"slices"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"

	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// A Language chooses how words are stemmed. Its number is the one in RDB files.
type Language uint8

// English is the default language.
const English Language = 0

var languages = [...]struct {
	name    string
	stem    func(*snowballstem.Env) bool
	lacking bool // Redis has a stemmer or a dictionary for it, and we have none
}{
	{name: "english", stem: english.Stem},
	{name: "arabic", stem: arabic.Stem},
	{name: "basque", lacking: true},
	{name: "catalan", lacking: true},
	{name: "chinese", lacking: true},
	{name: "danish", stem: danish.Stem},
	{name: "dutch", stem: dutch.Stem},
	{name: "finnish", stem: finnish.Stem},
	{name: "french", stem: stemFrench},
	{name: "german", stem: german.Stem},
	{name: "greek", lacking: true},
	{name: "hindi", lacking: true},
	{name: "hungarian", stem: hungarian.Stem},
	{name: "italian", stem: italian.Stem},
	{name: "indonesian", lacking: true},
	{name: "irish", stem: irish.Stem},
	{name: "lithuanian", lacking: true},
	{name: "nepali", lacking: true},
	{name: "norwegian", stem: norwegian.Stem},
	{name: "portuguese", stem: portuguese.Stem},
	{name: "romanian", stem: romanian.Stem},
	{name: "russian", stem: stemRussian},
	{name: "spanish", stem: spanish.Stem},
	{name: "swedish", stem: swedish.Stem},
	{name: "tamil", stem: tamil.Stem},
	{name: "turkish", stem: turkish.Stem},
	{name: "armenian", lacking: true},
	{name: "serbian", lacking: true},
	{name: "yiddish", lacking: true},
	{name: "tagalog", lacking: true},
}

// ParseLanguage finds one of Redis's languages by its name, in any case. See also Lacking.
func ParseLanguage(name string) (Language, bool) {
	for i := range languages {
		if len(name) == len(languages[i].name) && strings.EqualFold(name, languages[i].name) {
			return Language(i), true
		}
	}
	return English, false
}

// Known reports whether l, a number read from a file, is a language.
func (l Language) Known() bool { return int(l) < len(languages) }

func (l Language) String() string { return languages[l].name }

// Lacking reports whether we cannot treat the language as Redis does. A command that names such a language is refused.
func (l Language) Lacking() bool { return languages[l].lacking }

// Redis's Snowball is newer than the library's, and differs in two languages.

// stemRussian reads ё as е.
func stemRussian(env *snowballstem.Env) bool {
	env.SetCurrent(strings.ReplaceAll(env.Current(), "ё", "е"))
	return russian.Stem(env)
}

// stemFrench reads ï and ë as a consonant and a plain vowel, so that they may begin a suffix, but ï no verb's.
func stemFrench(env *snowballstem.Env) bool {
	word := env.Current()
	if !strings.ContainsAny(word, "ïë") {
		return french.Stem(env)
	}
	word = strings.NewReplacer("ï", "Hi", "ë", "He").Replace(word)
	env.SetCurrent(word)
	french.Stem(env)
	if stem := env.Current(); strings.HasSuffix(stem, "H") && strings.HasPrefix(word, stem+"i") && isVerbEnding(word[len(stem):]) {
		env.SetCurrent(stem + "ô" + word[len(stem)+1:]) // a vowel that is in no suffix
		french.Stem(env)
	}
	env.SetCurrent(strings.NewReplacer("Hi", "ï", "Hô", "ï", "He", "ë", "H", "").Replace(env.Current()))
	return true
}

// isVerbEnding tells a French verb's ending in i from a noun's or an adjective's.
func isVerbEnding(suffix string) bool {
	return !slices.ContainsFunc([]string{"ic", "if", "iq", "ism", "ist", "issem", "ité", "iv"}, func(begins string) bool { return strings.HasPrefix(suffix, begins) })
}

// longestStemmed is the size past which a word is its own stem, since the library's time grows by the square.
const longestStemmed = 255

// KeepsInitial reports whether a term's stem must begin with the term's first byte, or be empty.
func (l Language) KeepsInitial(term []byte) bool {
	return len(term) > 0 && (term[0]-'a' < 26 || term[0]-'0' < 10) && l.String() != "irish"
}

// A Stemmer finds the stems of words. The zero value is ready.
type Stemmer struct{ env snowballstem.Env }

// Stem returns the stem of a term, which may share its bytes. It reports false if the language has no stemmer.
func (s *Stemmer) Stem(l Language, term []byte) (string, bool) {
	stem := languages[l].stem
	if stem == nil {
		return "", false
	} else if len(term) > longestStemmed {
		return nocopy.String(term), true
	}
	s.env.SetCurrent(nocopy.String(term))
	stem(&s.env)
	return s.env.Current(), true
}

// AppendStem appends the term under which a word's stem is indexed. It appends nothing for a word that is its own stem.
// Words shorter than search-min-stem-len bytes are not to be stemmed.
func (s *Stemmer) AppendStem(dst []byte, l Language, term []byte) []byte {
	if stem, ok := s.Stem(l, term); ok && stem != string(term) {
		return append(append(dst, StemPrefix), stem...)
	}
	return dst
}
