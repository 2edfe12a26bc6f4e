package script

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/programs.md")

func TestThePageIsMadeFromTheTable(t *testing.T) {
	const path, heading = "../../docs/programs.md", "## Launchers\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), heading)
	want := prose + heading + launcherTable() +
		"\n## Threads\n" + groupedTable("Option", func(p *program) string { return usualOption(p.threads) }) +
		"\n## Jobs at once\n" + groupedTable("Option", func(p *program) string { return usualOption(p.pool) }) +
		"\n## GPUs\n" + groupedTable("Needs one", whenItNeedsGPU) +
		"\n## Other programs\n" + groupedTable("What it does", otherRole)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Errorf("%s is out of date: run make docs", path)
	}
	for _, limit := range []string{
		fmt.Sprint(maxScript>>10, " KiB"), strings.TrimPrefix(tooManyWords, "more than "), fmt.Sprint(maxFileDepth, " scripts deep"),
		fmt.Sprint(maxFiles, " files"), fmt.Sprint(maxFileSize>>20, " MiB each"), fmt.Sprint(maxAllFiles>>20, " MiB in all"),
	} {
		if !strings.Contains(prose, limit) {
			t.Errorf("%s does not state the limit of %s", path, limit)
		}
	}
}

func TestEachProgramHasOneRow(t *testing.T) {
	for i := range programs {
		for name := range strings.FieldsSeq(programs[i].names) {
			if programNamed(name) != &programs[i] {
				t.Errorf("%s has two rows", name)
			}
		}
	}
}

// shownNames adds the subcommand, where a row is about only one.
func shownNames(p *program) []string {
	names := strings.Fields(p.names)
	for i := range names {
		if p.verbs != "" && !strings.Contains(p.verbs, " ") && p.role != wrapper {
			names[i] += " " + p.verbs
		}
	}
	return names
}

// usualOption gives the first spelling of each option in a column of the table.
func usualOption(column string) string {
	var options []string
	for spellings := range strings.SplitSeq(column, ",") {
		if first, _, _ := strings.Cut(spellings, " "); first != "" {
			typed := strings.Replace(strings.TrimSuffix(first, "#"), "=", " ", 1)
			options = append(options, "`"+typed+"`")
		}
	}
	return strings.Join(options, ", ")
}

func launcherTable() string {
	table := "\n|Program|Workers|Nodes|Rendezvous|\n|---|---|---|---|\n"
	for i := range programs {
		if p := &programs[i]; p.workers != "" {
			workers := strings.ReplaceAll(usualOption(p.workers), ", ", " × ")
			if p.total {
				workers += " in all"
			}
			names := strings.Join(shownNames(p), ", ")
			table += fmt.Sprintf("|%s|%s|%s|%s|\n", names, workers, usualOption(p.nodes), usualOption(p.address))
		}
	}
	return table
}

// groupedTable has a row for each description, with the programs that have it.
func groupedTable(column string, describe func(*program) string) string {
	var descriptions []string
	names := map[string][]string{}
	for i := range programs {
		description := describe(&programs[i])
		if description != "" && names[description] == nil {
			descriptions = append(descriptions, description)
		}
		names[description] = append(names[description], shownNames(&programs[i])...)
	}
	table := "\n|" + column + "|Programs|\n|---|---|\n"
	for _, description := range descriptions {
		table += "|" + description + "|" + strings.Join(names[description], ", ") + "|\n"
	}
	return table
}

func whenItNeedsGPU(p *program) string {
	switch {
	case p.gpuWith != "" && p.cpuWith != "":
		return "with " + usualOption(p.gpuWith) + ", never with " + usualOption(p.cpuWith)
	case p.gpuWith != "":
		return "with " + usualOption(p.gpuWith)
	case p.gpu == NeedsGPU && strings.Contains(p.verbs, " "):
		return "with " + usualOption(p.verbs) + " and its kin"
	case p.gpu == NeedsGPU || p.gpu == probe:
		return "always"
	case p.gpu == likely:
		return "often: a reason to stay on GPU nodes, but no warning"
	case p.gpu == UsesNoGPU && p.threads == "":
		return "never, like most programs with threads"
	}
	return ""
}

func otherRole(p *program) string {
	switch {
	case p.role == wrapper:
		return "runs the rest of its line"
	case p.submits:
		return "submits jobs"
	case p.spreads:
		return "reaches other nodes"
	}
	return ""
}
