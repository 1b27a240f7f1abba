package spec

import (
	"strconv"
	"strings"
)

// Version is a Redis release with two decimal digits a part, so that 6.2.0 is
// written 6_02_00 and versions compare as numbers. Zero means "from the start".
type Version uint32

// Latest is the release that this server stands in for.
const Latest Version = 8_08_00

// Bundling is the first release that comes with modules.
const Bundling Version = 8_00_00

// ParseVersion reads "7", "7.2" or "7.2.4".
func ParseVersion(s string) (Version, bool) {
	var v Version
	scale := Version(1_00_00)
	for part := range strings.SplitSeq(s, ".") {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || n > 99 || scale == 0 {
			return 0, false
		}
		v += Version(n) * scale
		scale /= 100
	}
	return v, true
}

// Series is the release without its patch number.
func (v Version) Series() Version { return v - v%100 }

// String gives all three parts, as in "6.2.0".
func (v Version) String() string {
	return strconv.Itoa(int(v/1_00_00)) + "." + strconv.Itoa(int(v/100%100)) + "." + strconv.Itoa(int(v%100))
}
