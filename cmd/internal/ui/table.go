package ui

import "strings"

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

// Table prints rows in columns that are as wide as their text, under the titles if there are any.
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
	painted := make([][]Painted, len(rows))
	for r, row := range rows {
		for c, cell := range row {
			if widest := columns[c].Widest; widest > 0 {
				cell.Text = Shorten(cell.Text, widest)
			}
			text := s.Paint(cell.Tone, cell.Text)
			painted[r] = append(painted[r], text)
			widths[c] = max(widths[c], text.Width())
		}
	}
	for _, row := range painted {
		texts := make([]string, len(row))
		for c, text := range row {
			if columns[c].Right {
				text = Pad("", widths[c]-text.Width()) + text
			}
			texts[c] = string(Pad(text, widths[c]))
		}
		s.Line("%s%s", indent, Painted(strings.Join(texts, "  ")))
	}
}
