package term

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

const (
	minBar, maxBar = 5, 40
	gap            = "  "

	dim, green, yellow, cyan = "2", "32", "33", "36"
)

// Frame is progress at one moment. Its text may be the user's.
type Frame struct {
	Gauges []Gauge
	// Remark is a line below them, and Warning says why they do not move.
	Remark, Warning string
}

// Gauge is the progress of one piece of work.
type Gauge struct {
	Label string
	// Done is from 0 to 1, or negative if the end is not known.
	Done float64
	// Notes line up with those of other gauges. A narrow window loses the first ones.
	Notes []string
}

// String returns the gauge as plain words.
func (g Gauge) String() string {
	words := slices.DeleteFunc(append([]string{g.percent()}, g.Notes...), func(word string) bool { return word == "" })
	return Safe(g.Label + ": " + strings.Join(words, ", "))
}

func (g Gauge) percent() string {
	if g.Done < 0 {
		return ""
	}
	return fmt.Sprintf("%d%%", int(min(g.Done, 1)*100))
}

// style is what a terminal can show, and its user wants.
type style struct{ colour, unicode bool }

func styleOfEnvironment() style {
	locale := strings.ToUpper(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	return style{colour: os.Getenv("NO_COLOR") == "", unicode: strings.Contains(strings.ReplaceAll(locale, "-", ""), "UTF8")}
}

func (s style) paint(colour, text string) string {
	if !s.colour || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (s style) bar(done float64, width int) string {
	full, empty, colour := "#", "-", cyan
	if s.unicode {
		full, empty = "━", "─"
	}
	if done >= 1 {
		colour = green
	}
	filled := int(min(done, 1) * float64(width))
	return s.paint(colour, strings.Repeat(full, filled)) + s.paint(dim, strings.Repeat(empty, width-filled))
}

// lines lays the frame out in that many columns.
func (f Frame) lines(s style, columns int) (lines []string) {
	labelWidth, noteWidths := 0, []int{}
	for _, g := range f.Gauges {
		labelWidth = max(labelWidth, min(columnsOf(Safe(g.Label)), columns/3))
		for i, note := range g.Notes {
			if i == len(noteWidths) {
				noteWidths = append(noteWidths, 0)
			}
			noteWidths[i] = max(noteWidths[i], columnsOf(Safe(note)))
		}
	}
	// The bar depends on the window alone, so that it keeps still as the notes change.
	barWidth := min(max(columns/4, minBar), maxBar)
	for _, g := range f.Gauges {
		line, room := pad(Cut(Safe(g.Label), labelWidth), labelWidth), columns-labelWidth
		if g.Done >= 0 {
			line += fmt.Sprintf("%s%s %4s", gap, s.bar(g.Done, barWidth), g.percent())
			room -= len(gap) + barWidth + len(" 100%")
		}
		lines = append(lines, line+alignNotes(g.Notes, noteWidths, room))
	}
	for _, line := range wrap(Safe(f.Remark), columns) {
		lines = append(lines, s.paint(dim, line))
	}
	for _, line := range wrap(Safe(f.Warning), columns) {
		lines = append(lines, s.paint(yellow, line))
	}
	return lines
}

// alignNotes returns as many of the last notes as there is room for.
func alignNotes(notes []string, widths []int, room int) (text string) {
	for i, width := range slices.Backward(widths) {
		if width == 0 {
			continue
		}
		if room -= len(gap) + width; room < 0 {
			break
		}
		var note string
		if i < len(notes) {
			note = Safe(notes[i])
		}
		text = gap + pad(note, width) + text
	}
	return strings.TrimRight(text, " ")
}
