package ui

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// JSONVersion is that of every verb's JSON. Fields may be added within a version.
const JSONVersion = 1

// JSON prints a report. Control characters that JSON allows raw are escaped too.
func (s Screen) JSON(report any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(report); err != nil {
		return err
	}
	var safe strings.Builder
	for _, r := range text.String() {
		if r >= 0x7f && r <= 0x9f {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(s, safe.String())
	return err
}
