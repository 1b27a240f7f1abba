package schema

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// trainingBlock is the least TRAINING_THRESHOLD, and a tenth of the default.
const trainingBlock = 1024

// parseVector reads what follows the word VECTOR.
func parseVector(args *words.Cursor) (*VectorParams, error) {
	algorithm, err := oneOf(args, algorithmNames[:])
	if err != nil {
		return nil, words.Bad("vector similarity algorithm", err)
	}
	p := &VectorParams{Algorithm: Algorithm(algorithm)}
	if p.Algorithm != Flat {
		p.M, p.EFConstruction, p.EFRuntime, p.Epsilon = 16, 200, 10, 0.01
	}
	if p.Algorithm == Vamana {
		p.M = 32
	}
	count, err := args.StrictInt(0, math.MaxInt64)
	if err != nil {
		return nil, words.Bad("vector similarity number of parameters", err)
	}
	if p.Algorithm == HNSW { // only its parameters cannot read past their count
		if count > int64(len(*args)) {
			return nil, failure.ParseArgs.Error("Bad arguments for vector similarity: not enough arguments")
		}
		own := (*args)[:count]
		*args = (*args)[count:]
		args = &own
	}
	if p.Algorithm != HNSW && count%2 != 0 {
		return nil, failure.ParseArgs.Errorf("Bad number of arguments for vector similarity index: got %d but expected even number"+
			" as algorithm parameters (should be submitted as named arguments)", count)
	}
	var given []string
	for 2*int64(len(given)) < count {
		name, err := args.Text()
		if err != nil {
			return nil, failure.ParseArgs.Errorf("Expected %d parameters but got %d", count, 2*len(given))
		}
		upper := strings.ToUpper(name)
		if upper == "RERANK" && p.Algorithm == HNSW { // which only matters to an index on disk
			if !args.More() {
				return nil, failure.ParseArgs.Error("RERANK requires an argument")
			} else if !args.Flag("TRUE") {
				return nil, failure.ParseArgs.Error("Syntax error: RERANK only supports TRUE currently")
			}
		} else if known, err := p.parseParameter(upper, args); !known {
			return nil, failure.ParseArgs.Errorf("Bad arguments for algorithm %s: %s", p.Algorithm, name)
		} else if err != nil {
			return nil, words.Bad("vector similarity "+p.Algorithm.String()+" index `"+upper+"`", err)
		} else if err := p.checkVamana(upper); err != nil {
			return nil, err
		}
		given = append(given, upper)
	}
	for _, name := range []string{"TYPE", "DIM", "DISTANCE_METRIC"} {
		if !slices.Contains(given, name) {
			return nil, failure.ParseArgs.Errorf("Missing mandatory parameter: cannot create %s index without specifying %s argument", p.Algorithm, name)
		}
	}
	switch {
	case p.TrainingThreshold != 0 && p.Compression == NoCompression:
		return nil, failure.ParseArgs.Error("TRAINING_THRESHOLD is irrelevant when compression was not requested")
	case p.Reduce != 0 && p.Compression < LeanVec4x8:
		return nil, failure.ParseArgs.Error("REDUCE is irrelevant when compression is not of type LeanVec")
	case p.Compression != NoCompression && p.TrainingThreshold == 0:
		p.TrainingThreshold = 10 * trainingBlock
	}
	return p, nil
}

func (p *VectorParams) parseParameter(name string, args *words.Cursor) (known bool, err error) {
	size := func(least int64) int {
		var n int64
		n, err = args.StrictInt(least, math.MaxInt)
		return int(n)
	}
	choice := func(names []string) (i int) {
		i, err = oneOf(args, names)
		return i
	}
	flat, hnsw, vamana := p.Algorithm == Flat, p.Algorithm == HNSW, p.Algorithm == Vamana
	switch {
	case name == "TYPE":
		p.Element = Element(choice(elementNames[:]))
	case name == "DIM":
		p.Dim = size(1)
	case name == "DISTANCE_METRIC":
		p.Metric = Metric(choice(metricNames[:]))
	case name == "INITIAL_CAP" && !vamana: // this and the next only tune Redis's allocation
		size(0)
	case name == "BLOCK_SIZE" && flat:
		size(1)
	case name == "M" && hnsw, name == "GRAPH_MAX_DEGREE" && vamana:
		p.M = size(1)
	case name == "EF_CONSTRUCTION" && hnsw, name == "CONSTRUCTION_WINDOW_SIZE" && vamana:
		p.EFConstruction = size(1)
	case name == "EF_RUNTIME" && hnsw, name == "SEARCH_WINDOW_SIZE" && vamana:
		p.EFRuntime = size(1)
	case name == "EPSILON" && !flat:
		if p.Epsilon, err = args.Float(); err == nil && p.Epsilon < 0 {
			err = words.OutOfBounds
		}
	case name == "COMPRESSION" && vamana:
		p.Compression = LVQ4 + Compression(choice(compressionNames[LVQ4:]))
	case name == "TRAINING_THRESHOLD" && vamana:
		p.TrainingThreshold = size(1)
	case name == "REDUCE" && vamana:
		p.Reduce = size(1)
	default:
		return false, nil
	}
	return true, err
}

// checkVamana checks the parameter that has just been read.
func (p *VectorParams) checkVamana(name string) error {
	switch {
	case p.Algorithm != Vamana:
	case name == "TYPE" && p.Element != Float16 && p.Element != Float32:
		return failure.ParseArgs.Error("Not supported data type is given. Expected: FLOAT16, FLOAT32")
	case name == "TRAINING_THRESHOLD" && p.TrainingThreshold < trainingBlock:
		return failure.ParseArgs.Errorf("Invalid TRAINING_THRESHOLD: cannot be lower than DEFAULT_BLOCK_SIZE (%d)", trainingBlock)
	}
	return nil
}

func (p *VectorParams) checkSize(limit int) error {
	const most, linkSize = 1 << 30, 8
	size := float64(float64(p.Dim)*float64(p.Element.Size())) + float64(float64(p.M)*linkSize)
	if limit = min(cmp.Or(limit, most), most); size > float64(limit) {
		return failure.LimitOver.Errorf("Vector index element size %.0f exceeded maximum size allowed by server limit which is %d", size, limit)
	}
	return nil
}

// oneOf takes one of the names, and returns its index.
func oneOf(args *words.Cursor, names []string) (int, error) {
	if !args.More() {
		return 0, words.Missing
	}
	if i := slices.IndexFunc(names, args.Flag); i >= 0 {
		return i, nil
	}
	return 0, words.Unknown
}
