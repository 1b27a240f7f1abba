package settings

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// Parameters declares the settings to CONFIG.
func Parameters() []config.Parameter {
	all := make([]config.Parameter, 0, len(options))
	for i := range options {
		if o := &options[i]; o.kind != constant && o.traits&twin == 0 {
			all = append(all, o.declare())
		}
	}
	return all
}

func (o *Option) declare() (p config.Parameter) {
	switch o.kind {
	case number:
		initial, _ := strconv.ParseInt(o.initial, 10, 64)
		p, _ = config.Integer(o.parameter, initial, o.least, o.most)
		p = p.Guarded(o.guard)
	case flag:
		p, _ = config.Boolean(o.parameter, o.initial == "yes")
	default:
		p, _ = config.Custom(o.parameter, o.initial, o.parseWord, func(text string) string { return text })
	}
	if o.traits&lacking != 0 {
		p = p.Checked(func(_ *config.Config, text string) error {
			if !strings.EqualFold(text, o.initial) {
				return config.Reason("a value other than '" + o.initial + "' is not supported")
			}
			return nil
		})
	}
	if o.traits&fixed != 0 {
		p = p.Immutable()
	}
	if o.traits&hidden != 0 {
		p = p.Hidden()
	}
	return p
}

func (o *Option) parseWord(text string) (string, error) {
	switch o.kind {
	case choice:
		if text = strings.ToLower(text); !slices.Contains(strings.Split(o.choices, ", "), text) {
			return "", config.Reason("argument(s) must be one of the following: " + o.choices)
		}
	case scorer:
		if !slices.Contains(strings.Fields("TFIDF TFIDF.DOCNORM BM25 BM25STD BM25STD.TANH BM25STD.NORM DISMAX DOCSCORE HAMMING"), text) {
			return "", config.Reason("Invalid default scorer value")
		}
	}
	return text, nil
}

// Options returns the option that FT.CONFIG knows by a name, if any, or for * all of them.
func Options(name string) (found []Option) {
	for _, o := range options {
		if o.Name != "" && (name == "*" || strings.EqualFold(name, o.Name)) {
			found = append(found, o)
		}
	}
	return found
}

// Get is the option's value as FT.CONFIG spells it.
func (o *Option) Get(c *config.Config) string {
	switch {
	case o.kind == constant:
		return o.initial
	case o.kind == flag:
		return strconv.FormatBool(c.Stored(o.parameter) == "yes")
	case o.most == unlimited && integer(c, o.parameter) == unlimited:
		return "unlimited"
	}
	return c.Stored(o.parameter)
}

// Description is for FT.CONFIG HELP.
func (o *Option) Description() string {
	switch {
	case o.traits&lacking != 0:
		return "Not supported here."
	case o.traits&effective != 0:
		return "The same as " + o.parameter + " in CONFIG."
	}
	return "Tunes the internals of Redis, and has no effect here."
}

// Change reads the value of an FT.CONFIG SET.
func Change(c *config.Config, name string, args *words.Cursor) (config.Setting, error) {
	found := Options(name)
	if len(found) != 1 {
		return config.Setting{}, failure.OptionInvalid.Error("Invalid option")
	}
	if found[0].traits&fixed != 0 {
		return config.Setting{}, failure.OptionBad.Error("Not modifiable at runtime")
	}
	s, err := found[0].take(args)
	if err != nil {
		return s, err
	}
	if why := found[0].crossing(c, s.Value, func(o *Option) string { return o.Name }); why != "" {
		return s, failure.ParseArgs.Error(why)
	}
	return s, nil
}

// Arguments reads what follows the file on a loadmodule line.
func Arguments(line []string) (all []config.Setting, err error) {
	var args words.Cursor
	for _, arg := range line {
		args = append(args, []byte(arg))
	}
	for args.More() {
		name, _ := args.Text()
		found := Options(name)
		if len(found) != 1 {
			return nil, config.Reason(name + ": the module has no such argument")
		}
		var s config.Setting
		switch o := found[0]; {
		case o.Name == "NOGC", o.Name == "NO_MEM_POOLS": // they take no value
			s = config.Setting{Name: o.parameter, Value: "yes"}
		case o.Name == "PARTIAL_INDEXED_DOCS", o.kind == constant:
			_, err = args.Bytes()
		default:
			s, err = o.take(&args)
		}
		if err != nil {
			return nil, config.Reason(name + ": " + err.Error())
		} else if s.Name != "" {
			all = append(all, s)
		}
	}
	return all, nil
}

// take reads a value in FT.CONFIG's spelling, and returns it in CONFIG's.
func (o *Option) take(args *words.Cursor) (s config.Setting, err error) {
	if s.Name = o.parameter; o.kind == number {
		n, err := o.takeNumber(args)
		s.Value = strconv.FormatInt(n, 10)
		return s, err
	}
	text, err := args.Text()
	switch {
	case err != nil:
		return s, failure.ParseArgs.Error(err.Error())
	case o.kind == flag && strings.EqualFold(text, "true"):
		s.Value = "yes"
	case o.kind == flag && strings.EqualFold(text, "false"):
		s.Value = "no"
	case o.kind == flag:
		return s, failure.ParseArgs.Error(words.Malformed.Error())
	default:
		if s.Value, err = o.parseWord(text); err != nil && o.kind == choice {
			return s, failure.ValueBad.Errorf("Invalid %s value", o.Name)
		} else if err != nil {
			return s, failure.ValueBad.Error(err.Error())
		}
	}
	return s, nil
}

func (o *Option) takeNumber(args *words.Cursor) (int64, error) {
	n, err := args.Int(math.MinInt64, math.MaxInt64)
	switch {
	case err != nil:
	case o.least <= n && n <= o.most:
		return n, nil
	case o.most == unlimited:
		return unlimited, nil
	case n > o.most && o.most == mostWorkers:
		return 0, failure.LimitOver.Errorf("Number of worker threads cannot exceed %d", mostWorkers)
	case n > o.most && o.Name == "DEFAULT_DIALECT":
		return 0, failure.ValueBad.Errorf("Default dialect version cannot be higher than %d", o.most)
	case n > o.most && o.Name == "BM25STD_TANH_FACTOR":
		return 0, failure.LimitOver.Errorf("%s must be between %d and %d inclusive", o.Name, o.least, o.most)
	default:
		err = words.OutOfBounds
	}
	return 0, failure.ParseArgs.Error(err.Error())
}
