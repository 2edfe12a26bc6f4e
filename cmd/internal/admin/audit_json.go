package admin

import "gsub/internal/layout"

// AuditJSON is what 'gsub site audit --json' prints. No list is ever null.
type AuditJSON struct {
	Version int         `json:"version"`
	Cluster string      `json:"cluster"`
	Slurm   string      `json:"slurm"`
	History HistoryJSON `json:"history"`
	Way     Way         `json:"way,omitempty"`
	Lending []Offer     `json:"lending"`
	Points  []PointJSON `json:"points"`
	Notes   []string    `json:"notes"`
}

// HistoryJSON says how many days of accounting were read, or why none was.
type HistoryJSON struct {
	Days    int    `json:"days"`
	Missing string `json:"missing,omitempty"`
}

// PointJSON is a Point.
type PointJSON struct {
	ID      string     `json:"id"`
	Problem string     `json:"problem"`
	Strict  bool       `json:"strict"`
	Cost    string     `json:"cost,omitempty"`
	Lines   []LineJSON `json:"lines"`
}

// LineJSON is a Line.
type LineJSON struct {
	File   File   `json:"file"`
	Text   string `json:"text"`
	Amends bool   `json:"amends"`
}

// JSON gives the report of a cluster its published form.
func (r Report) JSON(l layout.Layout) AuditJSON {
	out := AuditJSON{
		Version: 1,
		Cluster: l.Name,
		Slurm:   l.Slurm.String(),
		History: HistoryJSON{r.HistoryDays, r.NoHistory},
		Way:     r.Way,
		Lending: append([]Offer{}, r.Lending...),
		Points:  []PointJSON{},
		Notes:   append([]string{}, r.Notes...),
	}
	for _, point := range r.Points {
		own := PointJSON{ID: point.ID, Problem: point.Problem, Strict: point.Strict(), Cost: point.Cost}
		for _, line := range point.Lines {
			own.Lines = append(own.Lines, LineJSON{line.File, line.String(), line.Amends})
		}
		out.Points = append(out.Points, own)
	}
	return out
}
