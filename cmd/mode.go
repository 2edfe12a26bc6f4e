package cmd

import (
	"fmt"
	"os"
	"strings"
)

// mode is the value of GSUB_MODE.
type mode string

const (
	modeApply  mode = "apply"
	modeAdvise mode = "advise"
	modeOff    mode = "off"
)

// readMode returns modeOff with its error, as what gsub does not understand it leaves alone.
func readMode() (mode, error) {
	value := os.Getenv("GSUB_MODE")
	switch m := mode(strings.ToLower(strings.TrimSpace(value))); m {
	case "":
		return modeApply, nil
	case modeApply, modeAdvise, modeOff:
		return m, nil
	default:
		return modeOff, fmt.Errorf("GSUB_MODE=%s is not apply, advise or off", value)
	}
}

func verbose() bool {
	switch strings.ToLower(os.Getenv("GSUB_VERBOSE")) {
	case "", "0", "no", "false", "off":
		return false
	default:
		return true
	}
}
