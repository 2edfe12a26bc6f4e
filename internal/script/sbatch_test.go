package script

import (
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

// sbatchReads returns the options that real sbatch finds in a script, and whether it accepts the script.
func sbatchReads(t *testing.T, client *labtest.Cluster, text string) (options map[string]string, accepted bool) {
	t.Helper()
	// The missing burst buffer file stops sbatch before it needs a controller.
	result := client.RunWith(t, labtest.Options{Stdin: strings.NewReader(text)}, "sbatch", "-v", "--bbf=/nonexistent")
	options = map[string]string{}
	for line := range strings.Lines(result.Stderr) {
		if name, value, ok := strings.Cut(strings.TrimPrefix(line, "sbatch: "), " : "); ok {
			options[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return options, strings.Contains(result.Stderr, "end of defined options")
}

func TestSbatchAcceptsFixedScripts(t *testing.T) {
	client := labtest.Client(t)
	asIntended := func(text, intended string) bool {
		options, ok := sbatchReads(t, client, text)
		for option := range strings.SplitSeq(intended, ";") {
			name, value, _ := strings.Cut(option, "=")
			ok = ok && options[name] == value
		}
		return ok
	}
	for _, c := range fixCases() {
		if asIntended(c.broken, c.options) {
			t.Errorf("%s: sbatch needs no fix for %q", c.name, c.broken)
		}
		if fixed, _ := Fix(c.broken); !asIntended(fixed, c.options) {
			t.Errorf("%s: sbatch does not read %s in %q", c.name, c.options, fixed)
		}
	}
}

func TestSbatchRefusesFatalFlaws(t *testing.T) {
	client := labtest.Client(t)
	for _, c := range flawCases() {
		if _, accepted := sbatchReads(t, client, c.text); accepted == c.fatal {
			t.Errorf("%q: fatal is %v, and so is sbatch's acceptance", c.text, c.fatal)
		}
	}
}
