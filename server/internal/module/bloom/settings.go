package bloom

import (
	"fmt"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/cuckoo"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/number"
)

const (
	maxCapacity   = 1 << 30
	maxExpansion  = 1 << 15
	maxIterations = 1<<16 - 1
	maxErrorRate  = 0.25 // a higher one is taken as this
)

var (
	errorRateRow, errorRate             = config.Custom("bf-error-rate", rate{0.01, "0.01"}, parseRate, func(r rate) string { return r.text })
	bloomCapacityRow, bloomCapacity     = integer("bf-initial-size", 100, 1, maxCapacity)
	bloomExpansionRow, bloomExpansion   = integer("bf-expansion-factor", 2, 0, maxExpansion)
	bucketSizeRow, bucketSize           = integer("cf-bucket-size", 2, 1, cuckoo.MaxBucketSize)
	cuckooCapacityRow, cuckooCapacity   = integer("cf-initial-size", 1024, 2, maxCapacity)
	iterationsRow, iterations           = integer("cf-max-iterations", 20, 1, maxIterations)
	cuckooExpansionRow, cuckooExpansion = integer("cf-expansion-factor", 1, 0, maxExpansion)
	maxLayersRow, maxLayers             = integer("cf-max-expansions", 32, 1, 1<<16)
)

// A cuckoo filter's first size must be two buckets at least. The bucket size comes first, so that a rewritten file can be read in order.
func settings() []config.Parameter {
	return []config.Parameter{
		errorRateRow.Argument("ERROR_RATE"), bloomCapacityRow.Argument("INITIAL_SIZE"), bloomExpansionRow,
		bucketSizeRow.Checked(func(c *config.Config, text string) error {
			_, err := parseInteger("cf-bucket-size", text, 1, min(cuckoo.MaxBucketSize, cuckooCapacity(c)/2))
			return err
		}),
		cuckooCapacityRow.Checked(func(c *config.Config, text string) error {
			_, err := parseInteger("cf-initial-size", text, 2*bucketSize(c), maxCapacity)
			return err
		}),
		iterationsRow, cuckooExpansionRow, maxLayersRow.Argument("CF_MAX_EXPANSIONS"),
	}
}

// integer is config.Integer with this module's errors.
func integer(name string, initial, least, most int64) (config.Parameter, config.Value[int64]) {
	return config.Custom(name, initial,
		func(text string) (int64, error) { return parseInteger(name, text, least, most) },
		func(n int64) string { return strconv.FormatInt(n, 10) })
}

func parseInteger(name, text string, least, most int64) (int64, error) {
	n, ok := datatypes.ParseInt([]byte(text))
	if !ok {
		return 0, config.Reason("Invalid value for `" + name + "`")
	} else if n < least || n > most {
		return 0, config.Reason(fmt.Sprintf("Value for `%s` must be in the range [%d, %d]", name, least, most))
	}
	return n, nil
}

// A rate keeps its spelling, which CONFIG GET gives back.
type rate struct {
	value float64
	text  string
}

func parseRate(text string) (rate, error) {
	switch x, ok := number.ParseDouble([]byte(text)); {
	case !ok:
		return rate{}, config.Reason("Invalid value for `bf-error-rate`")
	case x <= 0 || x >= 1:
		return rate{}, config.Reason("Value for `bf-error-rate` must be in the range (0.000000, 1.000000)")
	case x > maxErrorRate:
		return rate{maxErrorRate, "0.25"}, nil
	default:
		return rate{x, text}, nil
	}
}
