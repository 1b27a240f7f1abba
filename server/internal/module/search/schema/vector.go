package schema

// An Algorithm is how a VECTOR field is searched.
type Algorithm uint8

// The algorithms.
const (
	Flat Algorithm = iota
	HNSW
	Vamana
)

var algorithmNames = [...]string{"FLAT", "HNSW", "SVS-VAMANA"}

func (a Algorithm) String() string { return algorithmNames[a] }

// An Element is the type of a vector's numbers. Files hold these values.
type Element uint8

// The types of element.
const (
	Float32 Element = iota
	Float64
	BFloat16
	Float16
	Int8
	Uint8
)

var elementNames = [...]string{"FLOAT32", "FLOAT64", "BFLOAT16", "FLOAT16", "INT8", "UINT8"}

func (e Element) String() string { return elementNames[e] }

// Size is an element's number of bytes.
func (e Element) Size() int { return [...]int{4, 8, 2, 2, 1, 1}[e] }

// A Metric is a measure of distance. Files hold these values.
type Metric uint8

// The metrics.
const (
	L2 Metric = iota
	InnerProduct
	Cosine
)

var metricNames = [...]string{"L2", "IP", "COSINE"}

func (m Metric) String() string { return metricNames[m] }

// A Compression is how SVS-VAMANA is asked to shrink its vectors.
type Compression uint8

// The compressions. Scalar is what Redis uses for any of the others on a processor that lacks them.
const (
	NoCompression Compression = iota
	Scalar
	LVQ4
	LVQ8
	LVQ4x4
	LVQ4x8
	LeanVec4x8
	LeanVec8x8
)

var compressionNames = [...]string{"NO_COMPRESSION", "GlobalSQ8", "LVQ4", "LVQ8", "LVQ4x4", "LVQ4x8", "LeanVec4x8", "LeanVec8x8"}

func (c Compression) String() string { return compressionNames[c] }

// VectorParams are the parameters of a VECTOR field, with the defaults filled in.
type VectorParams struct {
	Algorithm Algorithm
	Element   Element
	Dim       int
	Metric    Metric

	// These are for the two graphs. SVS-VAMANA calls them GRAPH_MAX_DEGREE, CONSTRUCTION_WINDOW_SIZE and SEARCH_WINDOW_SIZE.
	M, EFConstruction, EFRuntime int
	Epsilon                      float64

	Compression       Compression
	TrainingThreshold int
	Reduce            int
}

// BlobSize is the number of bytes in one vector.
func (p *VectorParams) BlobSize() int { return p.Dim * p.Element.Size() }
