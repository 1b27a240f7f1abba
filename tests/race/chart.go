//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart has no background, so its colours are ones that read on both white and black.
const (
	inkColour    = "#77808b"
	aheadColour  = "#2f8fdd"
	behindColour = "#dd7a2f"

	chartWidth, plotLeft, plotRight, plotTop = 760, 270, 705, 78
	rowHeight, familyGap                     = 19, 13
)

var familyTitles = map[string]string{
	"single": "No pipeline", "piped": "Pipelined", "heavy": "Heavy commands", "lua": "Lua scripts", "memory": "Memory",
}

// chart draws each ratio as a bar from 1x, on a scale of doublings.
func chart(all []outcome) []byte {
	ratios, runs := ratiosOf(all), families(all)
	low, high := min(0, math.Log2(slices.Min(ratios))*1.1), max(1, math.Log2(slices.Max(ratios)))
	x := func(ratio float64) float64 {
		return plotLeft + (math.Log2(ratio)-low)/(high-low)*(plotRight-plotLeft)
	}
	bottom := plotTop + len(all)*rowHeight + (len(runs)-1)*familyGap

	var svg bytes.Buffer
	text := func(x float64, y int, style, words string) {
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d" %s>%s</text>`+"\n", x, y, style, html.EscapeString(words))
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="13" fill="%s">`+"\n", chartWidth, bottom+10, inkColour)
	const title = "Understudy beside the better of Redis 8.8 and Valkey 9.1"
	fmt.Fprintf(&svg, "<title>%s</title>\n", title)
	text(8, 22, `font-size="17" font-weight="bold"`, title)
	text(8, 42, "", "Our requests a second over theirs, and their memory over ours, on one core each. Logarithmic scale.")
	for tick := math.Exp2(math.Ceil(low)); tick <= math.Exp2(high); tick *= 2 {
		opacity := 0.22
		if tick == 1 {
			opacity = 1
		}
		text(x(tick), plotTop-10, `text-anchor="middle"`, fmt.Sprintf("%gx", tick))
		fmt.Fprintf(&svg, `<path d="M%.1f %dV%d" stroke="%s" stroke-opacity="%g"/>`+"\n", x(tick), plotTop-4, bottom+2, inkColour, opacity)
	}
	y := plotTop
	for _, run := range runs {
		family := run[0].family()
		text(8, y+14, `font-weight="bold"`, cmp.Or(familyTitles[family], family))
		if len(run) > 1 {
			text(8, y+14+rowHeight, "", "mean "+times(geometricMean(ratiosOf(run))))
		}
		for _, o := range run {
			from, to, colour := x(1), x(o.ratio), aheadColour
			if o.ratio < 1 {
				from, to, colour = to, from, behindColour
			}
			text(plotLeft-10, y+14, `text-anchor="end"`, strings.TrimPrefix(o.name, family+"-"))
			fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="%.1f" height="13" rx="2" fill="%s"/>`+"\n", from, y+3, to-from, colour)
			text(to+6, y+14, `font-weight="bold"`, times(o.ratio))
			y += rowHeight
		}
		y += familyGap
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
