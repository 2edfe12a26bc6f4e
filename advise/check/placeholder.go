package check

import (
	"slices"
	"strings"
	"unicode"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

func placeholderCheck() Check {
	return Check{
		ID: "placeholder", Level: site.Warn, run: placeholder,
		Summary: "an option still holds a template's placeholder",
		Explanation: "Examples write <account>, {partition} or YOUR_PROJECT where a value of your own belongs. " +
			"It is an error where Slurm will refuse the job, and a note in a name or an address, which stops no job.",
		Example: Example{Script: "#SBATCH --gres=gpu:<TYPE>:2\n./sim"},
	}
}

func placeholder(j *Job) []Finding {
	if len(j.Request.Faults) == 0 && j.Brief {
		return nil
	}
	var findings []Finding
	add := func(o job.Option, refused bool) {
		text := placeholderOf(j, o)
		isRepeat := func(f Finding) bool { return f.Origin == o.Origin && strings.Contains(f.Message, text) }
		if text == "" || slices.ContainsFunc(findings, isRepeat) || len(findings) == maxOfAKind {
			return
		}
		finding := Finding{Origin: o.Origin, Message: text + " is a placeholder, left from a template", Refused: refused}
		finding.Fix = "write your own value in its place" + phrase.InBrackets(choicesFor(j, o.Name))
		switch {
		case refused || isRefusedName(j, o):
			finding.Level = site.Error
		case slices.Contains([]string{"job-name", "output", "error", "mail-user"}, o.Name):
			finding.Level = site.Note
		}
		findings = append(findings, finding)
	}
	for _, fault := range faults(j, job.BadValue, job.StrayWord) {
		name, value, _ := strings.Cut(strings.TrimPrefix(fault.Word, "--"), "=")
		add(job.Option{Name: name, Value: value, Origin: fault.Origin}, true)
	}
	for _, o := range j.Request.InOrder() {
		add(o, false)
	}
	return findings
}

// isRefusedName reports whether the controller will look a placeholder up, and fail.
func isRefusedName(j *Job, o job.Option) bool {
	if j.Cluster == nil || j.PluginMayRewrite() {
		return false
	}
	return o.Name == "partition" || o.Name == "gres" ||
		(o.Name == "account" && j.Cluster.Settings.Enforces("associations"))
}

// choicesFor lists what this cluster offers for an option, or returns "".
func choicesFor(j *Job, option string) string {
	var kind string
	var names []string
	switch {
	case j.Cluster == nil:
	case option == "partition":
		kind, names = "partitions", openPartitions(j)
	case option == "account":
		kind, names = "your accounts", j.Cluster.User.Accounts()
	case option == "gres" || strings.HasPrefix(option, "gpus"):
		kind, names = "GPU types", j.Cluster.GRESTypes(job.GPU)
	}
	if len(names) == 0 {
		return ""
	}
	return kind + ": " + phrase.SomeOf(names, "and")
}

// hasPlaceholder reports whether what is wrong with a word is that it, or its directive, holds a placeholder.
func hasPlaceholder(j *Job, origin job.Origin, word string) bool {
	name, value, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
	return placeholderOf(j, job.Option{Name: name, Value: value, Origin: origin}) != ""
}

// placeholderOf returns the placeholder in an option's value, or "".
// One with spaces spans several words of a directive.
func placeholderOf(j *Job, o job.Option) string {
	isFreeText := slices.Contains([]string{"wrap", "comment", "extra", "bb", "export"}, o.Name)
	isRealAccount := j.Cluster != nil && slices.Contains(j.Cluster.User.Accounts(), strings.ToLower(o.Value))
	if isFreeText || isRealAccount || strings.Contains(o.Value, "$") {
		return ""
	}
	text := o.Value
	if o.Origin.Source == job.FromScript && strings.ContainsAny(o.Name+o.Value, "<>{}") && enclosed(text) == "" {
		text, _, _ = strings.Cut(strings.TrimPrefix(script.Line(j.Request.Script.Text, o.Origin.Line), "#"), "#")
	}
	if found := enclosed(text); found != "" {
		return found
	}
	if isStandIn(o) {
		return o.Value
	}
	return ""
}

// enclosed returns the first words in angle brackets or braces. Square ones are Slurm's own, in lists of nodes.
func enclosed(text string) string {
	for _, pair := range [][2]string{{"<<<", ">>>"}, {"<", ">"}, {"{{", "}}"}, {"{", "}"}} {
		before, rest, _ := strings.Cut(text, pair[0])
		inner, _, isClosed := strings.Cut(rest, pair[1])
		if isClosed && strings.ContainsFunc(inner, unicode.IsLetter) && !strings.HasSuffix(before, "$") {
			return pair[0] + inner + pair[1]
		}
	}
	return ""
}

// isStandIn reports whether a name is one that only examples use.
func isStandIn(o job.Option) bool {
	if !slices.Contains([]string{"account", "partition", "qos", "reservation", "mail-user"}, o.Name) {
		return false
	}
	value := strings.ToLower(o.Value)
	inBrackets := strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]")
	hasHint := func(hint string) bool { return strings.Contains(value, hint) }
	hints := []string{"your_", "your-", "your.", "youremail", "youraccount", "yournetid", "xxx", "changeme", "change_me"}
	return inBrackets || slices.ContainsFunc(hints, hasHint)
}
