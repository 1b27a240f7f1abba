//go:build linux

package main

import (
	"bytes"
	"fmt"
	"strings"
	"time"
)

// markdown collects tables whose first column is a label and whose others are figures.
type markdown struct{ bytes.Buffer }

func (m *markdown) head(label string, columns ...string) {
	if m.Len() > 0 {
		m.WriteByte('\n')
	}
	m.row(label, columns...)
	fmt.Fprintf(&m.Buffer, "|---|%s\n", strings.Repeat("--:|", len(columns)))
}

func (m *markdown) row(label string, cells ...string) {
	fmt.Fprintf(&m.Buffer, "| %s | %s |\n", label, strings.Join(cells, " | "))
}

func (m *markdown) paragraph(format string, args ...any) {
	fmt.Fprintf(&m.Buffer, "\n"+format+"\n", args...)
}

// times spells a ratio, or nothing for 0.
func times(ratio float64) string {
	if ratio == 0 {
		return ""
	}
	return fmt.Sprintf("%.2fx", ratio)
}

func megabytes(bytes float64) string { return fmt.Sprintf("%.1f MB", bytes/1e6) }

// grouped spells a whole number with commas.
func grouped(n float64) string {
	text := fmt.Sprintf("%.0f", n)
	for i := len(text) - 3; i > 0 && text[i-1] != '-' && text[i-1] != '+'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// brief spells a time to three figures.
func brief(d time.Duration) string {
	unit := time.Nanosecond
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
