package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// The chart has no background. Its colours stand out from both white and near black.
const (
	textColor, ourColor, rivalColor = "#737b85", "#2f7fe8", "#8f98a3"

	panelsAcross                      = 3
	labelWidth, panelWidth, barWidth  = 195, 225, 160
	headHeight, titleHeight, barPitch = 30, 26, 21
)

// charted puts each form of mrnode above its rivals.
var charted = []string{"embedded", "duckdb", "spark", "hadoop", "mesh", "mesh-replicated", "spark-3"}

// saveChart draws a panel of bars for each core workload, each on its own scale.
func saveChart(path string, all results, sizeMB int) error {
	rows, err := choose(engines, charted)
	rows = slices.DeleteFunc(rows, func(e engine) bool {
		return !slices.ContainsFunc(all, func(r result) bool {
			_, isCore := named(coreWorkloads, r.Workload)
			return isCore && r.Engine == e.name && r.SizeMB == sizeMB
		})
	})
	if err != nil || len(rows) == 0 {
		return fmt.Errorf("there are no results of %s to draw", sizeName(sizeMB))
	}
	var body strings.Builder
	top := headHeight
	for band := range slices.Chunk(coreWorkloads, panelsAcross) {
		for i, e := range rows {
			fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end"%s>%s</text>`+"\n", labelWidth-10, rowTop(top, i)+12, emphasis(e), e.title)
		}
		for i, w := range band {
			section{all, sizeMB}.drawPanel(&body, w, rows, labelWidth+i*panelWidth, top)
		}
		top = rowTop(top, len(rows)) + 14
	}
	title := "Seconds for " + sizeName(sizeMB) + " of input. Shorter is faster, and each panel has its own scale."
	return os.WriteFile(path, fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d"
  font-family="system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif" font-size="13" fill="%[3]s">
<title>%[4]s</title>
<text x="%[5]d" y="16">%[4]s</text>
%[6]s</svg>
`, labelWidth+panelsAcross*panelWidth, top, textColor, title, labelWidth, body.String()), 0o666)
}

func (s section) drawPanel(svg *strings.Builder, w workload, rows []engine, left, top int) {
	title, longest := w.name, 0.0
	if w.data == tenLines {
		title = tenLines
	}
	fmt.Fprintf(svg, `<text x="%d" y="%d" font-size="15" font-weight="600">%s</text>`+"\n", left, top+17, title)
	for _, e := range rows {
		if r, found := s.find(w, s.sizeMB, e.name); found {
			longest = max(longest, r.wall())
		}
	}
	for i, e := range rows {
		r, found := s.find(w, s.sizeMB, e.name)
		if !found {
			continue
		}
		length, color := max(barWidth*r.wall()/longest, 1), ourColor
		if e.rival {
			color = rivalColor
		}
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%.1f" height="15" rx="2" fill="%s"/><text x="%.1f" y="%d"%s>%s</text>`+"\n",
			left, rowTop(top, i), length, color, float64(left)+length+6, rowTop(top, i)+12, emphasis(e), figure(r.wall()))
	}
}

func rowTop(panelTop, row int) int { return panelTop + titleHeight + row*barPitch }

func emphasis(e engine) string {
	if e.rival {
		return ""
	}
	return ` fill="` + ourColor + `"`
}
