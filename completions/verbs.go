package completions

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gsub/advise/check"
)

// verb completes within a verb. What it takes comes from its flags and from the words of its synopsis.
func (src *Sources) verb(line Line) Answer {
	root := src.Verbs()
	command, args := descend(root, line.Before)
	takesOptions := strings.Contains(command.Use, "sbatch options")
	args, pending := withoutFlags(command, args)
	if name, _, attached := strings.Cut(line.Word, "="); attached && pending == nil {
		pending = findFlag(command, name)
	}
	switch {
	case pending != nil:
		if kind, _ := pflag.UnquoteUsage(pending); kind == "FILE" {
			return Answer{Paths: Files}
		}
		return Answer{}
	case command.Name() == "retry" && len(args) == 0 && !strings.HasPrefix(line.Word, "-"):
		return src.anyJobs(line.Word, nil, failedFirst)
	case command.Name() == "retry":
		line.Before = args[min(1, len(args)):]
		return src.submission(line, flags(command), true)
	case takesOptions:
		line.Before = args
		return src.submission(line, flags(command), strings.Contains(command.Use, "script"))
	case slices.Contains(args, "--"):
		return Answer{Paths: Files}
	case strings.HasPrefix(line.Word, "-"):
		return Answer{Candidates: append(flags(command), Candidate{"--help", "show the help"})}
	case command.Name() == "help":
		topic, _ := descend(root, args)
		return Answer{Candidates: subcommands(topic)}
	case command.Name() == "usage":
		return src.anyJobs(line.Word, args, newestFirst)
	case command.Name() == "why":
		return src.anyJobs(line.Word, args, waitingFirst)
	case len(args) > 0:
		return Answer{}
	default:
		return src.operand(command, line.Word)
	}
}

// operand completes the first word after a verb that is not a flag.
func (src *Sources) operand(command *cobra.Command, typed string) Answer {
	switch use := command.Use; {
	case command.Name() == "explain":
		return Answer{Candidates: src.findings()}
	case strings.Contains(use, "[script"):
		return src.scripts(typed)
	case strings.Contains(use, "[FILE]"):
		return Answer{Paths: Files}
	}
	all := subcommands(command)
	for _, word := range command.ValidArgs {
		all = append(all, Candidate{Value: word})
	}
	return Answer{Candidates: all}
}

func descend(command *cobra.Command, args []string) (*cobra.Command, []string) {
	for _, sub := range command.Commands() {
		if len(args) > 0 && sub.Name() == args[0] {
			return descend(sub, args[1:])
		}
	}
	return command, args
}

func subcommands(command *cobra.Command) []Candidate {
	var all []Candidate
	for _, sub := range command.Commands() {
		if !sub.Hidden {
			all = append(all, Candidate{sub.Name(), sub.Short})
		}
	}
	return all
}

func flags(command *cobra.Command) []Candidate {
	var all []Candidate
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, usage := pflag.UnquoteUsage(flag); !flag.Hidden {
			all = append(all, Candidate{"--" + flag.Name, usage})
		}
	})
	return all
}

func findFlag(command *cobra.Command, word string) *pflag.Flag {
	if name, isLong := strings.CutPrefix(word, "--"); isLong {
		return command.Flags().Lookup(name)
	}
	return nil
}

// withoutFlags drops the verb's own flags with their values, and returns the last if its value is still to come.
func withoutFlags(command *cobra.Command, args []string) (rest []string, pending *pflag.Flag) {
	for _, arg := range args {
		name, _, attached := strings.Cut(arg, "=")
		switch flag := findFlag(command, name); {
		case pending != nil:
			pending = nil
		case flag == nil:
			rest = append(rest, arg)
		case !attached && flag.NoOptDefVal == "":
			pending = flag
		}
	}
	return rest, pending
}

func (src *Sources) findings() []Candidate {
	summaries := map[string]string{}
	for _, check := range slices.Concat(check.Changes(), check.Checks()) {
		summaries[check.ID] = check.Summary
	}
	for _, route := range src.Rules.Routes {
		summaries[route.ID] = route.Message
	}
	for _, rule := range src.Rules.Rules {
		summaries[rule.ID] = rule.Message
	}
	var all []Candidate
	for _, id := range check.IDs(src.Rules) {
		all = append(all, Candidate{id, summaries[id]})
	}
	return all
}
