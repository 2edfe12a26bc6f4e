package export_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// stopwatch makes the controller repeat each decision, and the mere reading of the job's fields, and tell the CPU time of both.
const stopwatch = `
local submit = slurm_job_submit
slurm.log_info = function() end
local function time(work)
  local least = math.huge
  for _ = 1, 20 do
    local start = os.clock()
    for _ = 1, 100 do work() end
    least = math.min(least, (os.clock() - start) * 1e4)
  end
  return least
end
function slurm_job_submit(desc, partitions, uid)
  local function read() for _ = 1, 10 do local _ = desc.partition, desc.num_tasks, desc.tres_per_node, desc.time_limit end end
  slurm.log_user("took %f %f", time(function() submit(desc, partitions, uid) end), time(read))
  return slurm.ERROR
end
`

// BenchmarkDecision times the script inside a controller of 10,000 nodes. The baseline only reads 40 fields of the job.
func BenchmarkDecision(b *testing.B) {
	const idle = "function slurm_job_submit() return 0 end function slurm_job_modify() return 0 end"
	gsub := labtest.Gsub(b)
	c := labtest.Start(b, lab.Config{Layout: "large", Extra: []string{"JobSubmitPlugins=lua"}, Files: map[string]string{"job_submit.lua": idle}})
	const denials = `
rule = [{id = "a", when.gpu_type = "a100", require = {cpus_per_gpu = "..16", mem_per_gpu = "..125G"}, level = "deny"},
  {id = "h", when.gpu_type = "h100", require = {cpus_per_gpu = "..14", mem_per_gpu = "..250G"}, level = "deny"},
  {id = "g", when.partition = "gpu", require.gpus = "1..", level = "deny"}]
`
	drafted := strings.Replace(c.MustRun(b, gsub, "site", "init", "--adopt"), "version = 1", "version = 1"+denials, 1)
	for i, rules := range []string{"version = 1" + denials, drafted} {
		site := labtest.Options{Stdin: strings.NewReader(rules), Env: []string{"GSUB_SITE=site.toml"}}
		script := c.RunWith(b, site, "sh", "-c", `cat >site.toml && "$0" site export lua`, gsub).Stdout
		path := filepath.Join(c.Dir, "job_submit.lua")
		if err := os.WriteFile(path, []byte(script+stopwatch), 0o644); err != nil {
			b.Fatal(err)
		}
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(time.Duration(i+1)*time.Hour)); err != nil {
			b.Fatal(err)
		}
		requests := []string{"-c4", "-n512", "-pcpu -c4", "-G1", "-Gh100:2 -N1", "-G1 -c15", "-G1 -c20", "--gres=gpu:4 -N8 -n64"}
		for _, request := range requests {
			b.Run([]string{"denials ", "and routes and shares "}[i]+request, func(b *testing.B) {
				answer := c.Run(b, "sbatch", append(strings.Fields(request), "--wrap", "srun true")...).Stderr
				took := regexp.MustCompile(`took (\S+) (\S+)`).FindStringSubmatch(answer)
				if took == nil || strings.Contains(c.Log("slurmctld"), "gsub: ") {
					b.Fatalf("%s%s", answer, c.Log("slurmctld"))
				}
				decision, _ := strconv.ParseFloat(took[1], 64)
				baseline, _ := strconv.ParseFloat(took[2], 64)
				b.ReportMetric(decision*1000, "ns/op")
				b.ReportMetric(decision/baseline, "x-baseline")
			})
		}
	}
}
