package script

import "strings"

// What training code commonly calls the number of its processes, and the place where they meet.
const (
	worldSizeOptions = "--world-size --distributed-world-size"
	addressOptions   = "--dist-url --init-method --distributed-init-method --master-addr"
	peerVariables    = "WORLD_SIZE MASTER_ADDR"
)

// OwnAddress says that each copy of a command looks for its peers on its own node. It is zero otherwise.
type OwnAddress struct {
	Option Count  // the option or variable that gives the address, or would
	Host   string // for messages: "localhost", "its own node's name"
}

// findPeers reads how many copies a command expects, and where it looks for them.
func (r *Run) findPeers(c Command) {
	switch {
	case c.call.kind == NodeLauncher:
		r.OwnAddress = c.call.launcherAddress()
	case c.call.runsUsersCode():
		r.WorldSize = optionOrVariable(c, worldSizeOptions, "WORLD_SIZE")
		r.OwnAddress = ownAddressIn(optionOrVariable(c, addressOptions, "MASTER_ADDR"))
	}
}

func optionOrVariable(c Command, spellings, variable string) Count {
	option := find(c.Args(), spellings)
	if a, isSet := firstNamed(c.inherited, variable); isSet && (!option.Given || option.value == "env://") {
		return countOf(a.Name, a.Value.Text)
	}
	return option
}

func (c call) launcherAddress() OwnAddress {
	// An endpoint overrules the other address, which is all that a static rendezvous has without one.
	for spellings := range strings.SplitSeq(c.address, ",") {
		if address := c.find(spellings); address.Given {
			return ownAddressIn(address)
		}
		if c.open {
			return OwnAddress{}
		}
	}
	if c.oneByDefault {
		endpoint, static, _ := strings.Cut(c.address, ",")
		if backend := c.find("--rdzv-backend"); !backend.Given || backend.value == "static" {
			return OwnAddress{Option: c.find(static), Host: "localhost"}
		}
		return OwnAddress{Option: c.find(endpoint), Host: "localhost"}
	}
	return OwnAddress{}
}

func ownAddressIn(address Count) OwnAddress {
	host, _, _ := strings.Cut(strings.TrimPrefix(address.value, "tcp://"), ":")
	switch {
	case Among(host, "localhost 127.0.0.1 0.0.0.0"):
		return OwnAddress{Option: address, Host: host}
	case host == ownHost:
		return OwnAddress{Option: address, Host: "its own node's name"}
	}
	return OwnAddress{}
}

// With writes the option with another host, and the port and scheme that it has.
func (a OwnAddress) With(host string) string {
	scheme, rest := "", a.Option.value
	if after, isURL := strings.CutPrefix(rest, "tcp://"); isURL {
		scheme, rest = "tcp://", after
	}
	if _, port, hasPort := strings.Cut(rest, ":"); hasPort && number(port) > 0 {
		host += ":" + port
	} else if hasPort {
		host += ":PORT"
	}
	return a.Option.With(scheme + host)
}
