package spelling

import (
	"bytes"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/persistence"
)

// writeFile returns an RDB file of dictionaries, with a checksum of zero, which is not checked.
func writeFile(t testing.TB, records [][]byte) []byte {
	var file bytes.Buffer
	w := persistence.NewRDBWriter(&file, persistence.VersionBase, persistence.Settings{})
	w.ModuleState(&codec, records)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	clear(file.Bytes()[file.Len()-8:])
	return file.Bytes()
}

func readFile(file []byte) (records [][]byte, err error) {
	_, err = persistence.ReadRDB(bytes.NewReader(file), persistence.Settings{}, persistence.Loader{
		States: []*persistence.StateCodec{&codec}, State: func(_ int, more [][]byte) { records = append(records, more...) },
		Key: func(*persistence.Key) error { return nil }, Function: func([]byte) error { return nil },
	})
	return records, err
}

func FuzzLoad(f *testing.F) {
	var records [][]byte
	for _, sample := range []string{"d hello help héllo", "empty", "odd  twice twice \xf0\x9f\x98"} {
		var record []byte
		for word := range bytes.SplitSeq([]byte(sample), []byte(" ")) {
			record = appendWord(record, word)
		}
		records = append(records, record)
		file := writeFile(f, records)
		if read, err := readFile(file); err != nil || !slices.EqualFunc(read, records, bytes.Equal) {
			f.Fatalf("%q came back as %q, %v", records, read, err)
		}
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		read, err := readFile(file)
		if err != nil {
			return
		}
		for _, record := range read {
			if got, most := len((&dictionary{record: record}).sorted()), len(wordsOf(record))-1; got > most {
				t.Fatalf("%q has %d words", record, got)
			}
		}
		if again, err := readFile(writeFile(t, read)); err != nil || !slices.EqualFunc(again, read, bytes.Equal) {
			t.Fatalf("%q came back as %q, %v", read, again, err)
		}
	})
}
