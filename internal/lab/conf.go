package lab

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/release"
)

const baseConf = `ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$PORT
SlurmUser=$USER
SlurmdUser=$USER
AuthType=auth/munge
AuthInfo=socket=$DIR/munge.sock
PluginDir=$PLUGINS
PlugStackConfig=$DIR/plugstack.conf
StateSaveLocation=$DIR/state
SlurmdSpoolDir=$DIR/spool/%n
SlurmctldPidFile=$DIR/slurmctld.pid
SlurmdPidFile=$DIR/spool/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
MpiDefault=none
ReturnToService=2
SelectType=select/cons_tres
`

// writeConf writes slurm.conf and the files beside it, and returns the nodes that need a slurmd.
func (c *Cluster) writeConf(fragment string, cfg Config) (nodes []string, err error) {
	if c.port, err = c.reservePort(); err != nil {
		return nil, err
	}
	base := strings.NewReplacer("$PORT", strconv.Itoa(c.port), "$USER", c.owner.Name, "$DIR", c.Dir, "$PLUGINS",
		c.slurm.plugins).Replace(baseConf)
	// Nobody listens on this port, so a controller that calls a cloud node reaches no other cluster's slurmd.
	deafPort, err := c.reservePort()
	if err != nil {
		return nil, err
	}
	base += "SlurmdPort=" + strconv.Itoa(deafPort) + "\n"
	// The lab cannot do without these, so the fragment adds to them where it would replace any other key.
	needed := line{{"CommunicationParameters", "NoCtldInAddrAny,NoInAddrAny"}, {"SlurmdParameters", "config_overrides"}}
	var settings, nodeLines, gres []string
	for text := range strings.Lines(fragment) {
		l := parseLine(text)
		switch {
		case len(l) > 0 && needed.index(l[0].key) >= 0:
			needed[needed.index(l[0].key)].value += "," + l[0].value
		case len(l) > 0 && l[0].is("NodeName"):
			lines, names, err := c.placeNodes(l, cfg.NoNodes)
			devices, gresErr := c.gresLines(l)
			if err := errors.Join(err, gresErr); err != nil {
				return nil, err
			}
			nodeLines = append(nodeLines, lines...)
			nodes = append(nodes, names...)
			gres = append(gres, devices...)
		case len(l) > 0 && c.Slurm.Has(release.QOSListsNeedAccounting) && l.get("AllowQos")+l.get("DenyQos") != "":
			// Newer controllers refuse to start on a QOS that no database holds.
			l = slices.DeleteFunc(l, func(s setting) bool {
				return c.daemons["slurmdbd"] == 0 && (s.is("AllowQos") || s.is("DenyQos"))
			})
			settings = append(settings, l.String())
		default:
			settings = append(settings, strings.TrimSpace(text))
		}
	}
	if cfg.NoNodes {
		base += "SlurmdTimeout=0\n"
	}
	for _, s := range needed {
		base += line{s}.String() + "\n"
	}

	files := map[string]string{}
	if c.Slurm.Has(release.CgroupsDisabled) {
		files["cgroup.conf"] = "CgroupPlugin=disabled\n"
	}
	maps.Copy(files, cfg.Files)
	files["slurm.conf"] = Merge(base+strings.Join(nodeLines, "\n"), settings...)
	gres = amendGRES(gres, directives(fragment, "gres"), c.path("dev"))
	files["gres.conf"] = strings.Join(append(gres, files["gres.conf"]), "\n")
	for name, text := range files {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		if err := os.WriteFile(c.path(name), []byte(strings.ReplaceAll(text, "$LAB", c.Dir)), mode); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// placeNodes gives each node of a NodeName line its own loopback port.
func (c *Cluster) placeNodes(l line, noSlurmd bool) (lines, needSlurmd []string, err error) {
	state := strings.ToUpper(l.get("State"))
	if l[0].value == "DEFAULT" || state == "CLOUD" {
		return []string{l.String()}, nil, nil
	}
	if noSlurmd && state == "" {
		l = l.with(line{{"State", "IDLE"}})
	}
	for _, name := range expandHosts(l[0].value) {
		port, err := c.reservePort()
		if err != nil {
			return nil, nil, err
		}
		place := line{{"NodeName", name}, {"NodeHostname", "localhost"}, {"NodeAddr", "127.0.0.1"},
			{"Port", strconv.Itoa(port)}}
		lines = append(lines, l.with(place).String())
		if !noSlurmd && state != "FUTURE" {
			needSlurmd = append(needSlurmd, name)
		}
	}
	return lines, needSlurmd, nil
}
