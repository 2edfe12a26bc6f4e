package script

import (
	"slices"
	"testing"
)

type fixCase struct {
	name, broken, fixed string
	options             string // as sbatch -v names them: "name=value;..."
}

func fixCases() []fixCase {
	const plain, cpus = bash + "#SBATCH -c2\necho hi\n", "cpus-per-task=2"
	return []fixCase{
		{"CRLF", "#!/bin/bash\r\n#SBATCH -c2\r\r\necho hi\r\n", plain, cpus},
		{"CR", "#!/bin/bash\r#SBATCH -c2\recho hi\r", plain, cpus},
		{"BOM", "\ufeff" + plain, plain, cpus},
		{"UTF-16", utf16LE("#!/bin/bash\r\n#SBATCH -c2\r\necho hi\r\n"), plain, cpus},
		{"space before #!", "\n \n  " + plain, plain, cpus},
		{"#! below a directive", "#SBATCH -c2\n#!/bin/bash\necho hi\n", plain, cpus},
		{"misspelt #!", "!#/bin/bash\n#SBATCH -c2\necho hi\n", plain, cpus},
		{"no #!", "#SBATCH -c2\necho hi\n", plain, cpus},
		{
			"dashes", bash + "#SBATCH \u2013-mem=1G \u2013c 2 # a \u2013b\n#SBATCH \u2014job\u2011name=a\u2013b\n",
			bash + "#SBATCH --mem=1G -c 2 # a \u2013b\n#SBATCH --job-name=a\u2013b\n", cpus + ";mem=1G;job-name=a\u2013b",
		},
		{"quotes", bash + "#SBATCH -J “Bob’s run” -c2\n", bash + "#SBATCH -J \"Bob’s run\" -c2\n", cpus + ";job-name=Bob’s run"},
		{
			"spaces", bash + "\u00a0\n\u200b#SBATCH\u00a0--partition\u00a0cpu\u200b -c2\n",
			bash + "\n#SBATCH --partition cpu -c2\n", cpus + ";partition=cpu",
		},
		{
			"equals", bash + "#SBATCH --partition = cpu -c = 2 # a = b\n#SBATCH --mem= 1G --qos =long\n",
			bash + "#SBATCH --partition=cpu -c 2 # a = b\n#SBATCH --mem=1G --qos=long\n", cpus + ";partition=cpu;mem=1G;qos=long",
		},
		{
			"prefixes", bash + "#SBACTH -c2\n# note\n  #SBATCH \u2013p cpu\n#sbatch -J a\n# SBATCH -n9\ntrue\n",
			bash + "#SBATCH -c2\n# note\n#SBATCH -p cpu\n#SBATCH -J a\n# SBATCH -n9\ntrue\n", cpus + ";partition=cpu;job-name=a",
		},
		{
			"no #", bash + "SBATCH -c2\n# note\n#SBATCH -J a\ntrue\n#SBATCH -p cpu\n",
			bash + "#SBATCH -c2\n# note\n#SBATCH -J a\n#SBATCH -p cpu\ntrue\n", cpus + ";partition=cpu;job-name=a",
		},
		{
			"after a command", bash + " #SBATCH -J a\n#SBATCH -p cpu\n\n# set up\nset -e\n#SBATCH -c2 # two\ntrue\n #SBATCH --mem=1G",
			bash + "#SBATCH -J a\n#SBATCH -p cpu\n#SBATCH -c2 # two\n#SBATCH --mem=1G\n\n# set up\nset -e\ntrue\n", cpus + ";partition=cpu;job-name=a;mem=1G",
		},
		{
			"only what is new", bash + "#SBATCH -p cpu\ntrue\n#SBATCH --partition=gpu\n#SBATCH -c2\n",
			bash + "#SBATCH -p cpu\n#SBATCH -c2\ntrue\n#SBATCH --partition=gpu\n", cpus + ";partition=cpu",
		},
	}
}

func TestFix(t *testing.T) {
	for _, c := range fixCases() {
		if got, changes := Fix(c.broken); got != c.fixed || len(changes) == 0 {
			t.Errorf("%s: changes %q\n got %q\nwant %q", c.name, changes, got, c.fixed)
		}
	}
}

func TestFixNamesItsChanges(t *testing.T) {
	_, got := Fix("\n" + bash + "#SBATCH \u2013c2\ntrue\n#SBATCH -n2\n")
	want := []string{"line 3: replaced U+2013 en dash", "line 5: moved the directive above the first command", "moved the #! line to the very start"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFixLeavesWhatHasNoOneAnswer(t *testing.T) {
	for _, text := range []string{
		bash + "# SBATCH -c2\n#!SBATCH -n2\n##SBATCH -N2\n",
		bash + "#SBATCH --cpus-per-task=2\n #SBATCH -c4\n",
		bash + "#SBATCH --part cpu\n#SBACTH -p gpu\n",
		bash + "#SBATCH -J prepare\n#SBATCH -p cpu\ntrue\n#SBATCH -J train\n#SBATCH -p gpu\n#SBATCH -G1\ntrue\n",
		bash + "#SBATCH --mem=1G\ntrue\n#SBATCH --mem-per-cpu=1G\n",
		bash + "true\n#SBATCH -c2\ntrue\n#SBATCH -c4\n",
		bash + "if a; then\n#SBATCH -c2\nb\nfi\nfor a in b; do\n#SBATCH -n2\nc\ndone\nf() {\n#SBATCH -N2\nd\n}\n",
		bash + "a \\\n#SBATCH -c2\nb\n",
		bash + "N=2\n#SBATCH -c $N\n#SBATCH -J big run\n#SBATCH --time\n",
		bash + "#SBATCH -n1\n#SBATCH hetjob\n#SBATCH -n2\ntrue\n#SBATCH -c2\n",
		bash + "cat <<E\n#SBATCH --mem = 1G\nE\n",
		bash + "#SBATCH --gres= -c2 --comment='a = b'\n",
		bash + "tail -n+3 $0 | tar x\r\n\x00",
		"#SBATCH -c2\nimport os\nsource = 1\n",
		"#SBATCH -c2\nmodule load x\nsetenv A 1\n",
		"#SBATCH -c2\n",
	} {
		if got, changes := Fix(text); got != text || changes != nil {
			t.Errorf("%q became %q by %q", text, got, changes)
		}
	}
}
