package text

import (
	"slices"
	"strings"
	"testing"
)

func TestSeparators(t *testing.T) {
	for c := range 256 {
		if want := strings.IndexByte("\t !\"#$%&'()*+,-./:;<=>?@[]^`{|}~", byte(c)) >= 0; IsSeparator(byte(c)) != want {
			t.Errorf("IsSeparator(%q) is not %v", c, want)
		}
	}
}

func TestTokens(t *testing.T) {
	var tokens Tokenizer
	for written, want := range map[string][]string{
		"":                       {""},
		" , the ":                nil,
		"The QUICK-brown fox_42": {"quick", "brown", "fox_42"},
		`a\-b c\\ d\ e \f`:       {"a-b", `c\`, "d e", "f"},
		"line\nbreak\ttab":       {"linebreak", "tab"},
		"ÉCOLE İx\x00hidden":     {"école", "i\u0307x"},
	} {
		var got []string
		for tokens.Reset([]byte(written), nil); tokens.Next(); {
			got = append(got, string(tokens.Term))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q has the tokens %q, want %q", written, got, want)
		}
	}
}

// The stems and sounds are those that Redis shows in FT.EXPLAIN.

func TestStems(t *testing.T) {
	var s Stemmer
	for _, c := range [][3]string{
		{"english", "candies", "+candi"}, {"english", "run", ""}, {"english", strings.Repeat("ays", 1<<20), ""},
		{"russian", "ёлочный", "+елочн"},
		{"french", "mosaïques", "+mosa"}, {"french", "haïssait", "+haïss"}, {"french", "maïs", "+maï"},
	} {
		l, _ := ParseLanguage(strings.ToUpper(c[0]))
		if got := s.AppendStem(nil, l, []byte(c[1])); string(got) != c[2] {
			t.Errorf("in %v, %s has the stem %q, want %q", l, c[1], got, c[2])
		}
	}
}

func TestSounds(t *testing.T) {
	const sounds = `knight=<NT thumb=<0M caesar=<SSR chianti=<KNT michael=<MKL chemistry=<KMST architect=<ARKT church=<XRX
		mchugh=<MK czerny=<SRN focaccia=<FKX accident=<AKST bacci=<PX edge=<AJ edgar=<ATKR ghislane=<JLN
		laugh=<LF hugh=<H tagliaro=<TKLR signed=<SNT danger=<TNJR biaggi=<PJ jose=<HS bajador=<PJTR
		rogier=<RJ island=<ALNT sugar=<XKR holzheim=<HLJM schooner=<SKNR schenker=<XNKR science=<SNS nation=<NXN
		thomas=<TMS matthew=<M0 wright=<RT filipowicz=<FLPT xavier=<SF breaux=<PR zhao=<J hh=`
	for pair := range strings.FieldsSeq(sounds) {
		word, want, _ := strings.Cut(pair, "=")
		if got := AppendPhonetic(nil, []byte(word)); string(got) != want {
			t.Errorf("%s has the sound %q, want %q", word, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("Haïssant les mosaïques\\, ёлочный kitaplarımız \xff\xc3"), uint8(8))
	f.Fuzz(func(t *testing.T, written []byte, language uint8) {
		var tokens Tokenizer
		var s Stemmer
		end := 0
		for tokens.Reset(written, nil); tokens.Next(); end = tokens.End {
			if tokens.Start < end || tokens.End > len(written) {
				t.Fatalf("a token lies at %d to %d, after one that ends at %d", tokens.Start, tokens.End, end)
			}
			l := Language(int(language) % len(languages))
			if stem, _ := s.Stem(l, tokens.Term); stem != "" && l.KeepsInitial(tokens.Term) && stem[0] != tokens.Term[0] {
				t.Fatalf("in %v, %q has the stem %q", l, tokens.Term, stem)
			}
			if sound := AppendPhonetic(nil, tokens.Term); len(sound) == 1 || len(sound) > 1+soundLength {
				t.Fatalf("%q has the sound %q", tokens.Term, sound)
			}
		}
	})
}
