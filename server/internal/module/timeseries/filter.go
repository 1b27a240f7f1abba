package timeseries

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// parseFilter reads the matchers of a query, of which at least one must select.
func parseFilter(args [][]byte) ([]timeseries.Matcher, error) {
	matchers, selects := make([]timeseries.Matcher, len(args)), false
	for i, arg := range args {
		var ok bool
		if matchers[i], ok = parseMatcher(string(handler.CString(arg))); !ok {
			return nil, engine.Error("ERR TSDB: failed parsing labels")
		}
		selects = selects || matchers[i].Selects()
	}
	if !selects {
		return nil, engine.Error("ERR TSDB: please provide at least one matcher")
	}
	return matchers, nil
}

// parseMatcher reads label=value, label=(value,...) or label=, or any of them with != instead. As in Redis,
// the label and the value are the first two stretches that have none of the operator's characters.
func parseMatcher(text string) (m timeseries.Matcher, ok bool) {
	operator := "="
	if m.Negated = strings.Contains(text, "!="); m.Negated {
		operator = "!="
	}
	stretch := func(text string) (first, rest string) {
		text = strings.TrimLeft(text, operator)
		end := strings.IndexAny(text+"=", operator)
		return text[:end], text[end:]
	}
	label, rest := stretch(text)
	value, _ := stretch(rest)
	switch m.Label = label; {
	case label == "" || !strings.Contains(text, operator):
		return m, false
	case strings.Contains(text, operator+"("):
		if len(value) < 2 || value[0] != '(' || value[len(value)-1] != ')' {
			return m, false
		}
		if value != "()" {
			m.Values = strings.Split(value[1:len(value)-1], ",")
		}
		slices.Sort(m.Values)
		m.Values = slices.Compact(m.Values)
		return m, !slices.Contains(m.Values, "")
	case value == "":
		m.AnyValue, m.Negated = true, !m.Negated
	default:
		m.Values = []string{value}
	}
	return m, true
}

// A labelChoice is the labels that a reply shows for each series.
type labelChoice struct {
	all      bool
	selected []string
}

// endsSelection lists the words that cannot be among SELECTED_LABELS.
var endsSelection = [...]string{"WITHLABELS", "AGGREGATION", "LIMIT", "GROUPBY", "REDUCE", "FILTER", "FILTER_BY_VALUE", "FILTER_BY_TS", "COUNT"}

func (r request) labelChoice() (choice labelChoice, err error) {
	const most = 50
	at := r.find("SELECTED_LABELS")
	if choice.all = r.find("WITHLABELS") != absent; at == absent {
		return choice, nil
	} else if choice.all {
		return choice, engine.Error("ERR TSDB: cannot accept WITHLABELS and SELECT_LABELS together")
	}
	for _, arg := range r[at+1:] {
		if slices.ContainsFunc(endsSelection[:], func(word string) bool { return is(arg, word) }) {
			break
		} else if len(choice.selected) == most {
			return choice, engine.Error("ERR TSDB: reached max size for SELECT_LABELS")
		}
		choice.selected = append(choice.selected, string(handler.CString(arg)))
	}
	if len(choice.selected) == 0 {
		return choice, engine.Error("ERR TSDB: SELECT_LABELS should have at least 1 parameter")
	}
	return choice, nil
}

// write writes the chosen labels. Unlike a filter, a selection finds a name in any letter case.
func (choice *labelChoice) write(w *resp.Writer, labels timeseries.Labels) {
	if choice.all {
		writeLabels(w, labels)
		return
	}
	beginNamed(w, len(choice.selected))
	for _, wanted := range choice.selected {
		shown, shownValue, found := wanted, "", false
		for name, value := range labels.All {
			if found = equalFoldASCII(name, wanted); found {
				shown, shownValue = name, value
				break
			}
		}
		writeLabel(w, shown, shownValue, found)
	}
}

func equalFoldASCII(a, b string) bool {
	for i := 0; len(a) == len(b) && i < len(a); i++ {
		if lower := a[i] | ' '; a[i] != b[i] && (lower != b[i]|' ' || lower < 'a' || lower > 'z') {
			return false
		}
	}
	return len(a) == len(b)
}
