// Man writes gsub(1) from the program's own help and findings, and gsub-site.toml(5) from the manual's page.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	rules := flag.String("rules", "docs/rules.md", "the manual's page on the rules file")
	release := flag.String("release", "", "the release to name in the footer")
	flag.Parse()
	if err := run(flag.Args(), *rules, *release); err != nil {
		fmt.Fprintln(os.Stderr, "man:", err)
		os.Exit(1)
	}
}

func run(args []string, rules, release string) error {
	if len(args) != 1 {
		return errors.New("name the folder for man1 and man5")
	}
	markdown, err := os.ReadFile(rules)
	if err != nil {
		return err
	}
	return errors.Join(
		write(filepath.Join(args[0], "man1/gsub.1"), commandPage(release)),
		write(filepath.Join(args[0], "man5/gsub-site.toml.5"), rulesPage(string(markdown), release)),
	)
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
