package app

import (
	"fmt"
	"strings"
)

// Mode is the value of GSUB_MODE.
type Mode string

// The modes.
const (
	ModeApply  Mode = "apply"
	ModeAdvise Mode = "advise"
	ModeOff    Mode = "off"
)

// readMode returns ModeOff with its error, as what gsub does not understand it leaves alone.
func (p *Process) readMode() (Mode, error) {
	value := p.Getenv("GSUB_MODE")
	switch m := Mode(strings.ToLower(strings.TrimSpace(value))); m {
	case "":
		return ModeApply, nil
	case ModeApply, ModeAdvise, ModeOff:
		return m, nil
	default:
		return ModeOff, fmt.Errorf("GSUB_MODE=%s is not apply, advise or off", value)
	}
}

// Verbose reports whether GSUB_VERBOSE asks for notes even where no person reads them.
func (p *Process) Verbose() bool {
	switch strings.ToLower(p.Getenv("GSUB_VERBOSE")) {
	case "", "0", "no", "false", "off":
		return false
	default:
		return true
	}
}
