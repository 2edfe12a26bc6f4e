package slurm

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// splitNetwork returns the setting under which a job may not span just any nodes, or "".
// Only a site with a topology is asked for it, and a tree with one root joins every node.
func (c Commands) splitNetwork(ctx context.Context, conf *record) string {
	plugin := conf.raw("topologyplugin")
	setting, name := "TopologyPlugin="+plugin, strings.TrimPrefix(plugin, "topology/")
	// topology.yaml overrides the plugin, and scontrol show config does not tell of it.
	path := confPath()
	if _, err := os.Stat(filepath.Join(filepath.Dir(path), "topology.yaml")); path != "" && err == nil {
		setting = "topology.yaml"
	} else if name == "" || listed("none default flat 3d_torus hypercube node_rank", name) ||
		(name == "tree" && strings.Contains(strings.ToLower(conf.raw("topologyparam")), "topooptional")) {
		return ""
	}
	var tree switches
	if c.query(ctx, tree.add, "scontrol", "show", "topology") == nil && tree.joined() {
		return ""
	}
	return setting
}

// switches gathers the lines of scontrol show topology. A switch lists the nodes of all below it.
type switches struct {
	nodes  []string
	widest int
	other  bool // a block, a ring or the like
}

func (s *switches) add(line string) error {
	list := newRecord(line).raw("Nodes")
	nodes, err := job.ParseHosts(list)
	s.nodes, s.widest = append(s.nodes, list), max(s.widest, nodes.Len())
	s.other = s.other || !strings.HasPrefix(line, "SwitchName=")
	return err
}

func (s *switches) joined() bool {
	all, err := job.ParseHosts(strings.Join(s.nodes, ","))
	return err == nil && !s.other && all.Len() == s.widest
}

func networkHold(setting string) cluster.Hold {
	return cluster.Hold{Stops: []cluster.Change{cluster.MoveTo, cluster.Exclude}, MultiNode: true, Setting: setting,
		Reason: "the network may not join the nodes that would be left to the job"}
}
