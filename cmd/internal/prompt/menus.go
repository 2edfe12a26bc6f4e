package prompt

import (
	"fmt"
	"strings"

	"github.com/AlecAivazis/survey/v2"
	"github.com/AlecAivazis/survey/v2/terminal"
)

// menus asks with survey, on a terminal that can move its cursor.
type menus struct{ keys *keyboard }

func newMenus(keys *keyboard) menus {
	// survey's own hint does not fit beside a question in 80 columns, and its white is lost on a light background.
	survey.SelectQuestionTemplate = strings.NewReplacer("Use arrows to move, type to filter", "arrows, then Enter",
		` - {{color "cyan"}}`, `  {{color "cyan"}}`).Replace(survey.SelectQuestionTemplate)
	survey.InputQuestionTemplate = strings.Replace(survey.InputQuestionTemplate,
		`{{color "white"}}({{.Default}})`, `{{color "cyan"}}[{{.Default}}]`, 1)
	return menus{keys}
}

func (m menus) ask(question survey.Prompt, answer any) error {
	_, m.keys.inText = question.(*survey.Input)
	err := survey.AskOne(question, answer,
		survey.WithStdio(m.keys, display{m.keys}, m.keys.out), survey.WithShowCursor(true))
	if err != nil {
		fmt.Fprintln(m.keys.out)
	}
	return err
}

func (m menus) Text(question, usual string) (answer string, err error) {
	err = m.ask(&survey.Input{Message: question, Default: usual}, &answer)
	return answer, err
}

func (m menus) Choose(question string, choices []Choice, usual int) (index int, err error) {
	const pageSize = 12
	labels := aligned(choices)
	err = m.ask(&survey.Select{Message: question, Options: labels, Default: usual, PageSize: pageSize,
		Description: func(label string, i int) string {
			// survey miscounts the lines of a menu that wraps.
			detail := []rune(choices[i].Detail)
			return string(detail[:min(len(detail), max(0, m.keys.width()-terminal.StringWidth(label)-5))])
		}}, &index)
	return index, err
}

// aligned pads the labels, so that the details form a column.
func aligned(choices []Choice) []string {
	width := 0
	for _, choice := range choices {
		width = max(width, terminal.StringWidth(choice.Label))
	}
	labels := make([]string, len(choices))
	for i, choice := range choices {
		labels[i] = choice.Label + strings.Repeat(" ", width-terminal.StringWidth(choice.Label))
	}
	return labels
}
