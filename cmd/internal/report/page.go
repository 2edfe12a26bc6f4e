package report

import (
	_ "embed" // for the page's style
	"fmt"
	"strings"

	"gsub/internal/phrase"
)

//go:embed page.css
var style string

// page escapes every value that is not a number.
type page struct {
	strings.Builder
	escape *strings.Replacer
}

func (p *page) write(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = p.escape.Replace(phrase.Visible(text))
		}
	}
	fmt.Fprintf(p, format+"\n", args...)
}

// band is one colour of a chart.
type band struct {
	class, label string
	hours        float64
}

func bands(h Hours) []band {
	return []band{{"waiting", "stranded while a GPU job waited", h.WhileWaiting}, {"stranded", "stranded otherwise", h.Stranded - h.WhileWaiting},
		{"allocated", "allocated", h.Allocated}, {"down", "down or drained", h.Down}, {"free", "free", h.free()}}
}

// HTML is one page with no script, which loads nothing.
func (r *Report) HTML() string {
	p := &page{escape: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#39;")}
	p.write(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`)
	p.write(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><title>%s</title>`, r.Title())
	p.WriteString("<style>\n" + style + "</style>\n")
	p.write(`<body><h1>%s</h1><p class="headline">%s</p><div class="cards">`, r.Title(), r.Headline())
	h := r.GPUHours
	for _, card := range [][2]string{
		{percent(h.Allocated, h.Total), "of GPU time allocated"}, {percent(h.Stranded, h.Total), "of GPU time stranded"},
		{amount(h.WhileWaiting), "GPU-hours stranded while a GPU job waited"},
		{percent(float64(r.Jobs.ThroughGsub), float64(r.Jobs.Total)), "of jobs went through gsub"},
	} {
		p.write(`<div><b>%s</b>%s</div>`, card[0], card[1])
	}
	p.write(`</div>`)
	p.overTime(r)
	for _, s := range r.Sections() {
		if p.write(`<h2>%s</h2>`, s.Title); s.Title == r.causes().Title {
			p.byCause(r)
		}
		p.section(s)
	}
	p.write(`</body></html>`)
	return p.String()
}

func (p *page) overTime(r *Report) {
	periods, days := r.periods(92)
	var most float64
	for _, period := range periods {
		most = max(most, period.Hours.Stranded)
	}
	chart := func(title, top string, bandCount int, full func(Hours) float64) {
		p.write(`<h2>%s</h2><div class="axis"><span>%s</span><span>%s a bar</span></div>`, title, top, phrase.Count(days, "day"))
		p.write(`<div class="chart" role="img" aria-label="%s; the figures are in the tables below">`, title)
		for _, period := range periods {
			p.write(`<div>`)
			p.stack(bands(period.Hours)[:bandCount], full(period.Hours), "height", period.Date+", ")
			p.write(`</div>`)
		}
		p.write(`</div><div class="axis"><span>%s</span><span>%s</span></div>`, r.Days[0].Date, r.Days[len(r.Days)-1].Date)
		p.legend(bands(Hours{})[:bandCount])
	}
	if most > 0 {
		chart("Stranded over time", amount(most)+" GPU-hours", 2, func(Hours) float64 { return most })
	}
	chart("Where all GPU time went", "100%", len(bands(Hours{})), func(h Hours) float64 { return h.Total })
}

func (p *page) byCause(r *Report) {
	var causes []band
	for _, c := range r.ByCause {
		causes = append(causes, band{string(c.Cause), c.Cause.words(), c.GPUHours})
	}
	p.write(`<div class="bar" role="img" aria-label="Stranded GPU-hours by cause, as in the table below">`)
	p.stack(causes, r.GPUHours.Stranded, "width", "")
	p.write(`</div>`)
	p.legend(causes)
}

func (p *page) stack(bands []band, total float64, dimension, when string) {
	for _, b := range bands {
		if b.hours > 0 {
			p.write(`<i class="%s" style="%s:%.2f%%" title="%s%s: %s GPU-hours"></i>`,
				b.class, dimension, 100*b.hours/total, when, b.label, amount(b.hours))
		}
	}
}

func (p *page) legend(bands []band) {
	p.write(`<div class="legend">`)
	for _, b := range bands {
		p.write(`<span><i class="%s"></i>%s</span>`, b.class, b.label)
	}
	p.write(`</div>`)
}

func (p *page) section(s Section) {
	if len(s.Table) > 1 {
		p.write(`<div class="scroll"><table>`)
		cell := `<th>%s</th>`
		for _, row := range s.Table {
			p.write(`<tr>`)
			for _, text := range row {
				p.write(cell, text)
			}
			cell = `<td>%s</td>`
		}
		p.write(`</table></div>`)
	}
	for _, item := range s.Items {
		p.write(`<p>%s</p>`, item.Text)
		if len(item.Lines) > 0 {
			p.write(`<pre>`)
			for _, line := range item.Lines {
				p.write(`%s`, line)
			}
			p.write(`</pre>`)
		}
	}
}
