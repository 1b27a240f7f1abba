package catalog

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

var sampleDefinitions = []string{
	"SCHEMA t TEXT",
	"ON JSON PREFIX 2 a b FILTER @n>1 LANGUAGE german SCORE 0.5 SCORE_FIELD s TEMPORARY 9 NOOFFSETS STOPWORDS 1 x INDEXALL ENABLE SCHEMA" +
		" $.t[*] AS t TEXT WEIGHT 2 NOSTEM PHONETIC dm:en SORTABLE $.g TAG SEPARATOR ; CASESENSITIVE INDEXEMPTY $.n AS n NUMERIC INDEXMISSING $.s GEOSHAPE FLAT",
	"SCHEMA p GEO NOINDEX f VECTOR FLAT 6 TYPE INT8 DIM 2 DISTANCE_METRIC IP h VECTOR HNSW 8 TYPE FLOAT64 DIM 3 DISTANCE_METRIC COSINE M 4" +
		" s VECTOR SVS-VAMANA 8 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2 COMPRESSION LVQ8",
}

func parseDefinition(line string) (*schema.Schema, error) {
	return schema.Parse("i", bytes.Split([]byte(line), []byte(" ")), schema.Checks{Filter: document.CheckFilter, Path: document.CheckPath})
}

// writeFile returns an RDB file with some state, and a checksum of zero, which is not checked.
func writeFile(t testing.TB, c *persistence.StateCodec, records [][]byte) []byte {
	var file bytes.Buffer
	w := persistence.NewRDBWriter(&file, persistence.VersionBase, persistence.Settings{})
	w.ModuleState(c, records)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	clear(file.Bytes()[file.Len()-8:])
	return file.Bytes()
}

func readFile(file []byte) (all []definition, err error) {
	var records [][]byte
	to := persistence.Loader{
		States: []*persistence.StateCodec{&codec}, State: func(_ int, more [][]byte) { records = append(records, more...) },
		Key: func(*persistence.Key) error { return errDamaged }, Function: func([]byte) error { return nil },
	}
	if _, err := persistence.ReadRDB(bytes.NewReader(file), persistence.Settings{Env: sampleEnv()}, to); err != nil {
		return nil, err
	}
	for _, r := range splitRecords(records) {
		d, err := r.definition()
		if err != nil {
			return nil, err
		}
		all = append(all, d)
	}
	return all, nil
}

func sampleEnv() *datatypes.Env { return &newDeadlines(1).env }

// Whatever FT.CREATE accepts comes back from a file.
func FuzzDefinition(f *testing.F) {
	for _, line := range sampleDefinitions {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		s, err := parseDefinition(line)
		if err != nil {
			return
		}
		s.AddSynonym("g", "Word")
		want := definition{s, []string{"alias"}}.records()
		read, err := readFile(writeFile(t, &codec, want))
		if err != nil || !slices.EqualFunc(read[0].records(), want, bytes.Equal) {
			t.Fatalf("%q came back as %v, %v", want, read, err)
		}
	})
}

func FuzzLoad(f *testing.F) {
	for _, line := range sampleDefinitions {
		s, err := parseDefinition(line)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(writeFile(f, &codec, definition{schema: s}.records()))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		read, _ := readFile(file)
		for _, d := range read {
			if _, err := readFile(writeFile(t, &codec, d.records())); err != nil {
				t.Fatalf("what was loaded cannot be loaded again: %v", err)
			}
		}
	})
}

// The layouts of RediSearch 2.4 to 2.10, which Redis Stack 6.2 to 7.4 have.
func TestOlderLayoutsLoad(t *testing.T) {
	want, _ := parseDefinition("PREFIX 1 d SCHEMA f VECTOR FLAT 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC IP h VECTOR HNSW 8 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2 M 5")
	for version, vectors := range map[int][2][]int{
		20: {{8, 0, 0, 2, 1, 1024, 1024}, {8, 1, 0, 2, 0, 1024, 5, 200, 10}},
		21: {{8, 0, 0, 2, 1, 0, 1024, 1024}, {8, 1, 0, 2, 0, 0, 1024, 5, 200, 10}},
		23: {{8, 0, 0, 2, 1, 0, 1024, 1024}, {8, 2, 1, 0, 0, 2, 0, 0, 1024, 5, 200, 10}},
	} {
		old := persistence.StateCodec{Name: codec.Name, Version: version, Save: func(writer persistence.ModuleWriter, _ [][]byte) {
			w := out{writer}
			sizes := func(all ...int) {
				for _, n := range all {
					w.size(n)
				}
			}
			sizes(1)
			w.name("i")
			sizes(int(flagsOf(want)), 2)
			for i, name := range strings.Fields("f h") {
				w.name(name)
				sizes(append([]int{0, 16, 0, -1}, vectors[i]...)...)
			}
			w.name("HASH")
			w.names([]string{"d"})
			sizes(0, 0, 0, 0)
			w.Double(1)
			sizes(0, 0, 0)
		}}
		if read, err := readFile(writeFile(t, &old, [][]byte{nil})); err != nil || !reflect.DeepEqual(read[0].schema, want) {
			t.Errorf("version %d: %v, %v", version, read, err)
		}
	}
}

func TestCraftedDefinitionsAreRefused(t *testing.T) {
	s, _ := parseDefinition("SCHEMA t TEXT")
	long, aliases := *s, make([]string, 1000)
	long.Name = strings.Repeat("n", 1<<20)
	for i := range aliases {
		aliases[i] = strconv.Itoa(i)
	}
	fileOf := func(d definition) []byte {
		return writeFile(t, &persistence.StateCodec{Name: codec.Name, Version: codec.Version, Save: func(w persistence.ModuleWriter, _ [][]byte) {
			w.Unsigned(1)
			out{w}.definition(d)
		}}, [][]byte{nil})
	}
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"a long name with many aliases": {fileOf(definition{&long, aliases}), "take more than"},
		"an alias twice":                {fileOf(definition{s, []string{"a", "a"}}), "not valid"},
		"an unknown type of key":        {bytes.Replace(fileOf(definition{schema: s}), []byte("HASH"), []byte("LIST"), 1), "not valid"},
	} {
		if _, err := readFile(c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
