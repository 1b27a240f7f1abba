package text

import "strings"

// Sounds are coded by Lawrence Philips's Double Metaphone, of which Redis uses the first four letters of the primary code.
// So only the primary code is worked out here, and the algorithm's rules that choose between alternatives are left out.

const soundLength = 4

// AppendPhonetic appends the term under which a word's sound is indexed, or nothing if it has none.
// Words shorter than search-min-phonetic-term-len bytes are not to be indexed by sound.
func AppendPhonetic(dst, term []byte) []byte {
	w := spelling{word: term}
	if w.is(0, "gn kn pn wr ps") {
		w.at = 1
	}
	start := len(dst)
	dst = append(dst, PhoneticPrefix)
	for w.at < len(term) && len(dst) <= start+soundLength {
		sound, letters := w.sound()
		dst, w.at = append(dst, sound...), w.at+letters
	}
	if len(dst) == start+1 {
		return dst[:start]
	}
	return dst[:min(len(dst), start+1+soundLength)]
}

// A spelling is a word in lower case, and a place in it. Its methods take offsets from that place.
type spelling struct {
	word []byte
	at   int
}

// letter returns a letter, or an underscore beyond the word's end.
func (w *spelling) letter(offset int) byte {
	switch i := w.at + offset; {
	case i < 0:
		return 0
	case i >= len(w.word) || w.word[i] == ' ':
		return '_'
	case w.word[i] == '_':
		return 0
	default:
		return w.word[i]
	}
}

// is reports whether one of the choices, which spaces divide, is spelled at the offset. An underscore is a space or the end.
func (w *spelling) is(offset int, choices string) bool {
	matched := 0
	for i := range len(choices) {
		switch {
		case choices[i] == ' ' && matched > 0:
			return true
		case choices[i] == ' ':
			matched = 0
		case matched >= 0 && choices[i] == w.letter(offset+matched):
			matched++
		default:
			matched = -1
		}
	}
	return matched > 0
}

func (w *spelling) begins(choices string) bool { return w.is(-w.at, choices) }
func (w *spelling) vowel(offset int) bool      { return w.is(offset, "a e i o u y") }
func (w *spelling) last(offset int) bool       { return w.at+offset == len(w.word)-1 }
func (w *spelling) germanic() bool             { return w.begins("van_ von_ sch") }

func (w *spelling) slavic() bool {
	word := string(w.word)
	return strings.ContainsAny(word, "wk") || strings.Contains(word, "cz")
}

// with counts the present letter, and the next if it is one of these.
func (w *spelling) with(next string) int {
	if w.is(1, next) {
		return 2
	}
	return 1
}

// sound returns the code for the letters at the present place, and how many of them it stands for.
func (w *spelling) sound() (code string, letters int) {
	first := w.at == 0
	switch w.letter(0) {
	case 'a', 'e', 'i', 'o', 'u', 'y':
		if first {
			return "A", 1
		}
	case 'b':
		return "P", w.with("b")
	case 'c':
		return w.soundOfC()
	case 'd':
		if w.is(1, "ge gi gy") {
			return "J", 3
		} else if w.is(1, "g") {
			return "TK", 2
		}
		return "T", w.with("t d")
	case 'f', 'v':
		return "F", w.with(string(w.letter(0)))
	case 'g':
		return w.soundOfG()
	case 'h':
		if (first || w.vowel(-1)) && w.vowel(1) {
			return "H", 2
		}
	case 'j':
		return w.soundOfJ()
	case 'k', 'q':
		return "K", w.with(string(w.letter(0)))
	case 'l':
		return "L", w.with("l")
	case 'm':
		if w.is(-1, "umb") && (w.last(1) || w.is(2, "er")) {
			return "M", 2
		}
		return "M", w.with("m")
	case 'n':
		return "N", w.with("n")
	case 'p':
		if w.is(1, "h") {
			return "F", 2
		}
		return "P", w.with("p b")
	case 'r':
		if french := w.last(0) && w.is(-2, "ie") && !w.is(-4, "me ma") && !w.slavic(); !french {
			return "R", w.with("r")
		}
	case 's':
		return w.soundOfS()
	case 't':
		return w.soundOfT()
	case 'w':
		return w.soundOfW()
	case 'x':
		if first {
			return "S", 1
		} else if french := w.last(0) && w.is(-2, "au ou"); !french {
			return "KS", w.with("c x")
		}
	case 'z':
		if w.is(1, "h") {
			return "J", 2
		}
		return "S", w.with("z")
	}
	return "", 1
}

func (w *spelling) soundOfC() (string, int) {
	switch {
	case w.at > 1 && !w.vowel(-2) && w.is(-1, "ach") && (!w.is(2, "i e") || w.is(-2, "bacher macher")), w.is(1, "hia"):
		return "K", 2
	case w.at == 0 && w.is(1, "aesar"):
		return "S", 2
	case w.is(1, "h"):
		greek := w.at == 0 && w.is(1, "harac haris hor hym hia hem") && !w.is(1, "hore") || w.is(-2, "orches archit orchid")
		beforeConsonant := w.is(2, "t s") || (w.at == 0 || w.is(-1, "a o u e")) && w.is(2, "l r n m b h f v w _")
		if greek || beforeConsonant || w.germanic() || w.at > 0 && (w.is(2, "ae") || w.begins("mc")) {
			return "K", 2
		}
		return "X", 2
	case w.is(1, "z") && !w.is(-2, "wi"):
		return "S", 2
	case w.is(1, "cia"):
		return "X", 3
	case w.is(1, "c") && (w.at != 1 || !w.begins("m")):
		if !w.is(2, "i e h") || w.is(2, "hu") {
			return "K", 2
		} else if w.at == 1 && w.begins("a") || w.is(-1, "uccee ucces") {
			return "KS", 3
		}
		return "X", 3
	case w.is(1, "i e y"):
		return "S", 2
	case w.is(1, "_c _q _g"):
		return "K", 3
	case w.is(1, "ce ci"):
		return "K", 1
	}
	return "K", w.with("c k g q")
}

func (w *spelling) soundOfG() (string, int) {
	switch {
	case w.is(1, "h"):
		return w.soundOfGH(), 2
	case w.is(1, "n"):
		if !w.slavic() && (w.at != 1 || !w.vowel(-1)) && !w.is(2, "ey") {
			return "N", 2
		}
		return "KN", 2
	case w.is(1, "li") && !w.slavic():
		return "KL", 2
	case w.at == 0 && w.is(1, "y es ep eb el ey ib il in ie ei er"),
		w.is(1, "er y") && !w.begins("danger ranger manger") && !w.is(-1, "e i rgy ogy"):
		return "K", 2
	case w.is(1, "e i y") || w.is(-1, "aggi oggi"):
		if w.germanic() || w.is(1, "et") {
			return "K", 2
		}
		return "J", 2
	}
	return "K", w.with("g")
}

func (w *spelling) soundOfGH() string {
	switch {
	case w.at == 0 && w.is(2, "i"):
		return "J"
	case !w.vowel(-1):
		return "K"
	case w.is(-2, "b h d") || w.is(-3, "b h d") || w.is(-4, "b h"), w.is(-1, "i"):
		return ""
	case w.is(-1, "u") && w.is(-3, "c g l r t"):
		return "F"
	}
	return "K"
}

func (w *spelling) soundOfJ() (string, int) {
	switch {
	case w.begins("san_") || w.at == 0 && w.is(1, "ose_"):
		return "H", 1
	case w.at > 0 && !w.last(0) && (w.is(1, "l t k s n m b z") || w.is(-1, "s k l")) && !w.is(1, "ose"):
		return "", w.with("j")
	}
	return "J", w.with("j")
}

func (w *spelling) soundOfS() (string, int) {
	switch {
	case w.is(-1, "isl ysl"), w.last(0) && w.is(-2, "ai oi"):
		return "", 1
	case w.at == 0 && w.is(1, "ugar"):
		return "X", 1
	case w.is(1, "heim hoek holm holz"):
		return "S", 2
	case w.is(1, "h"):
		return "X", 2
	case w.is(1, "io ia ci ce cy"):
		return "S", 3
	case w.is(1, "ch") && (w.is(3, "er en") || !w.is(3, "oo uy ed em")):
		return "X", 3
	case w.is(1, "c"):
		return "SK", 3
	}
	return "S", w.with("s z")
}

func (w *spelling) soundOfT() (string, int) {
	switch {
	case w.is(1, "ion ia ch"):
		return "X", 3
	case !w.is(1, "h th"):
		return "T", w.with("t d")
	case w.is(2, "om am") || w.germanic():
		return "T", 2
	}
	return "0", 2
}

func (w *spelling) soundOfW() (string, int) {
	switch {
	case w.is(1, "r"):
		return "R", 2
	case w.at == 0 && w.is(1, "icz itz"):
		return "ATS", 4
	case w.at == 0 && (w.vowel(1) || w.is(1, "h")):
		return "A", 1
	case w.is(1, "icz itz") && !w.begins("sch"):
		return "TS", 4
	}
	return "", 1
}
