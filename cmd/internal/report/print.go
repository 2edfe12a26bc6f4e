package report

import "gsub/cmd/internal/ui"

// Print shows the report to a person.
func Print(s ui.Screen, r *Report) {
	s.Line("%s\n", s.Paint(ui.Bold, r.Title()))
	s.Prose("", r.Headline())
	for _, section := range r.Sections() {
		s.Line("\n%s", s.Paint(ui.Bold, section.Title))
		if len(section.Rows) > 0 {
			printTable(s, section)
		}
		for _, item := range section.Items {
			indent := "  "
			for _, line := range ui.Fold(item.Text, s.Width()-4) {
				s.Line("%s%s", indent, line)
				indent = "    "
			}
			for _, line := range item.Lines {
				s.Line("      %s", line)
			}
		}
	}
}

func printTable(s ui.Screen, section Section) {
	const widest = 56
	var columns []ui.Column
	for i, title := range section.Heading {
		columns = append(columns, ui.Column{Title: title, Right: i > 0, Widest: widest})
	}
	var rows [][]ui.Cell
	for _, row := range section.Rows {
		rows = append(rows, ui.Cells(row...))
	}
	s.Table("  ", columns, rows)
}
