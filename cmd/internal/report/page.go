package report

import (
	_ "embed" // for the page's template and style
	"fmt"
	"html/template"
	"strings"

	"gsub/internal/phrase"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// page is all that page.html shows.
type page struct {
	Title, Headline string
	Style           template.CSS
	Cards           []card
	Charts          []chart
	Sections        []Section
	// The section of this title opens with a bar of the causes.
	CausesTitle string
	Causes      []band
	CauseBar    []block
}

type card struct{ Figure, Label string }

// chart has a bar for each period, from the first day to the last.
type chart struct {
	Title, Top, Period, First, Last string
	Bars                            [][]block
	Legend                          []band
}

// band is one colour of a chart.
type band struct {
	Class, Label string
	hours        float64
}

// block is a band's part of one bar.
type block struct{ Class, Percent, Title string }

func strandedBands(h Hours) []band {
	return []band{
		{"waiting", "stranded while a GPU job waited", h.WhileWaiting},
		{"stranded", "stranded otherwise", h.Stranded - h.WhileWaiting},
	}
}

func allBands(h Hours) []band {
	return append(strandedBands(h),
		band{"allocated", "allocated", h.Allocated}, band{"down", "down or drained", h.Down},
		band{"free", "free", h.free()})
}

// HTML is one page with no script, which loads nothing.
func (r *Report) HTML() (string, error) {
	h := r.GPUHours
	p := page{Title: r.Title(), Headline: r.Headline(), Style: template.CSS(pageStyle), Charts: r.charts(),
		Sections: r.Sections(), CausesTitle: causesTitle}
	p.Cards = []card{
		{percent(h.Allocated, h.Total), "of GPU time allocated"},
		{percent(h.Stranded, h.Total), "of GPU time stranded"},
		{amount(h.WhileWaiting), "GPU-hours stranded while a GPU job waited"},
		{percent(float64(r.Jobs.ThroughGsub), float64(r.Jobs.Total)), "of jobs went through gsub"},
	}
	for _, c := range r.ByCause {
		p.Causes = append(p.Causes, band{string(c.Cause), c.Cause.words(), c.GPUHours})
	}
	p.CauseBar = blocks(p.Causes, h.Stranded, "")

	parsed, err := template.New("page").Funcs(template.FuncMap{"visible": phrase.Visible}).Parse(pageTemplate)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, p)
	return text.String(), err
}

func (r *Report) charts() []chart {
	const mostBars = 92
	periods, days := r.periods(mostBars)
	var mostStranded float64
	for _, period := range periods {
		mostStranded = max(mostStranded, period.Hours.Stranded)
	}
	newChart := func(title, top string, legend []band) chart {
		return chart{Title: title, Top: top, Legend: legend,
			Period: phrase.Count(days, "day"), First: r.Days[0].Date, Last: r.Days[len(r.Days)-1].Date}
	}
	stranded := newChart("Stranded over time", amount(mostStranded)+" GPU-hours", strandedBands(Hours{}))
	all := newChart("Where all GPU time went", "100%", allBands(Hours{}))
	for _, period := range periods {
		stranded.Bars = append(stranded.Bars, blocks(strandedBands(period.Hours), mostStranded, period.Date+", "))
		all.Bars = append(all.Bars, blocks(allBands(period.Hours), period.Hours.Total, period.Date+", "))
	}
	if mostStranded == 0 {
		return []chart{all}
	}
	return []chart{stranded, all}
}

// blocks makes a bar, which is full at so many hours.
func blocks(bands []band, full float64, when string) (bar []block) {
	for _, b := range bands {
		if b.hours > 0 {
			title := fmt.Sprintf("%s%s: %s GPU-hours", when, b.Label, amount(b.hours))
			bar = append(bar, block{b.Class, fmt.Sprintf("%.2f", 100*b.hours/full), title})
		}
	}
	return bar
}
