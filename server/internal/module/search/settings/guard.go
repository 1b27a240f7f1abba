package settings

import (
	"fmt"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/config"
)

// guard is a number's config.Guard. It leaves the other faults of a value to the parser.
func (o *Option) guard(c *config.Config, text string) error {
	if o.traits&legacy != 0 {
		return config.Reason("can't set immutable config")
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n < 1 && o.traits&positive != 0 {
		return config.Reason(fmt.Sprintf("argument must be between 1 and %d inclusive", o.most))
	}
	if why := o.crossing(c, text, func(o *Option) string { return o.parameter }); why != "" {
		return config.Reason(why)
	}
	return nil
}

// crossing says how a value would put the least delay of trimming at or above the greatest, or returns "".
func (o *Option) crossing(c *config.Config, text string, name func(*Option) string) string {
	const least, greatest = "_MIN_TRIM_DELAY_MS", "_MAX_TRIM_DELAY_MS"
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < o.least || n > o.most || o.Name != least && o.Name != greatest {
		return ""
	}
	other, relation := &Options(greatest)[0], "less"
	if o.Name == greatest {
		other, relation = &Options(least)[0], "greater"
	}
	bound, _ := strconv.ParseInt(other.Get(c), 10, 64)
	if o.Name == least && n < bound || o.Name == greatest && n > bound {
		return ""
	}
	return fmt.Sprintf("%s (%d) must be %s than %s (%d)", name(o), n, relation, name(other), bound)
}
