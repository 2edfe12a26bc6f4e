package ui

import (
	"slices"
	"strings"
)

// Column describes one column of a table.
type Column struct {
	Title  string
	Right  bool // aligned to the right, as numbers are
	Widest int  // longer text is shortened; 0 for no limit
}

// Cell is the text of one column in one row.
type Cell struct {
	Text string
	Tone Tone
}

// Cells makes a row of plain text.
func Cells(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

const columnGap = "  "

// Table prints rows in columns that are as wide as their text, under the titles if there are any.
// On a terminal, the text of the last column is folded.
func (s Screen) Table(indent string, columns []Column, rows [][]Cell) {
	var titles []Cell
	hasTitles := false
	for _, column := range columns {
		titles = append(titles, Cell{column.Title, Faint})
		hasTitles = hasTitles || column.Title != ""
	}
	if hasTitles {
		rows = append([][]Cell{titles}, rows...)
	}
	widths := make([]int, len(columns))
	shown := make([][]Cell, len(rows))
	for r, row := range rows {
		for c, cell := range row {
			if widest := columns[c].Widest; widest > 0 {
				cell.Text = Shorten(cell.Text, widest)
			}
			shown[r] = append(shown[r], cell)
			widths[c] = max(widths[c], s.Paint(Plain, cell.Text).Width())
		}
	}
	for _, row := range shown {
		line := Painted(indent)
		for c, cell := range row {
			text := s.Paint(cell.Tone, cell.Text)
			endsInText := c == len(columns)-1 && !columns[c].Right
			switch {
			case endsInText:
				line = s.foldCell(line, cell, indent)
			case columns[c].Right:
				line += Pad("", widths[c]-text.Width()) + text + columnGap
			default:
				line += Pad(text, widths[c]) + columnGap
			}
		}
		s.Line("%s", line)
	}
}

// foldCell adds a row's last cell to the others. It prints all lines but the last, which it returns.
// Where the column is too narrow to read, the text goes under the row.
func (s Screen) foldCell(others Painted, cell Cell, indent string) Painted {
	const narrowest = 16
	margin := others.Width()
	overflows := func(text string) bool { return margin+s.Paint(Plain, text).Width() >= s.Columns }
	if s.Columns == 0 || strings.TrimSpace(cell.Text) == "" || !overflows(cell.Text) {
		return others + s.Paint(cell.Tone, cell.Text)
	}
	lines := Fold(cell.Text, s.Columns-1-margin)
	if s.Columns-margin < narrowest || slices.ContainsFunc(lines, overflows) {
		margin = len(indent) + 2*len(columnGap)
		lines = append([]string{""}, Fold(cell.Text, s.Columns-1-margin)...)
	}
	line := others + s.Paint(cell.Tone, lines[0])
	for _, text := range lines[1:] {
		s.Line("%s", line)
		line = Pad("", margin) + s.Paint(cell.Tone, text)
	}
	return line
}
