package term

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const ellipsis = "..."

// columnsOf returns how many columns Safe text takes.
func columnsOf(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// pad adds spaces until text takes that many columns.
func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(columns-columnsOf(text), 0))
}

// Cut shortens text to that many columns, and shows that it has.
func Cut(text string, columns int) string {
	switch {
	case columnsOf(text) <= columns:
		return text
	case columns <= len(ellipsis):
		return fitting(text, columns)
	}
	return fitting(text, columns-len(ellipsis)) + ellipsis
}

// fitting returns the longest start of text that fits.
func fitting(text string, columns int) string {
	for at, r := range text {
		if columns -= runeWidth(r); columns < 0 {
			return text[:at]
		}
	}
	return text
}

// wrap breaks text into lines of at most that many columns, at spaces where it can.
func wrap(text string, columns int) (lines []string) {
	for text != "" {
		line := fitting(text, max(columns, 2))
		if space := strings.LastIndexByte(line, ' '); len(line) < len(text) && text[len(line)] != ' ' && space > 0 {
			line = line[:space]
		}
		lines, text = append(lines, line), strings.TrimLeft(text[len(line):], " ")
	}
	return lines
}
