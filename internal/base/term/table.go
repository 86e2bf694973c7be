package term

import "strings"

// Table returns rows of the user's text as lines, in columns that line up. A
// column that is empty in every row takes no room.
func Table(indent string, rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], columnsOf(Safe(cell)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			if widths[i] > 0 {
				line += pad(Safe(cell), widths[i]) + gap
			}
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}
