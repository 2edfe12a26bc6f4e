package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"gsub/internal/lab"
)

const (
	spacing = 3    // seconds between jobs
	margin  = 7200 // seconds between the newest job and now, and before the oldest
)

// load runs one job, and copies its rows in the database.
// Three in ten copies hold a GPU, and four in seven are on GPU nodes.
func load(ctx context.Context, c *lab.Cluster, jobs int) error {
	sql := func(statement string) (string, error) {
		out, err := c.Output("mariadb", "--no-defaults", "-S", filepath.Join(c.Dir, "db.sock"), "-N", "slurm_acct_db",
			"-e", statement)
		return strings.TrimSpace(out), err
	}
	if _, err := c.Output("sbatch", "--gpus=1", "--wrap", lab.UseGPUs(80, 1<<30)+"; sleep 3"); err != nil {
		return err
	}
	for ended := ""; ended == ""; time.Sleep(200 * time.Millisecond) {
		var err error
		if ended, err = sql("select id_job from lab_job_table where time_end > 0"); err != nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	draw := func(salt string, n int) string { return fmt.Sprintf("(crc32(md5(concat(seq,'%s')))%%%d)", salt, n) }
	start := fmt.Sprintf("(%d-(%d-seq)*%d)", time.Now().Unix()-margin/2, jobs, spacing)
	gpus := "if(seq%7<4 and " + draw("gpu", 19) + "<10,1,0)"
	cpus := "(1<<" + draw("cpus", 5) + ")"
	tres := "concat('1='," + cpus + ",',2='," + cpus + "*2000*(1+" + draw("mem", 4) + "),',4=1',if(" + gpus +
		",',1001=1',''))"
	submit := start + "-" + draw("wait", 60)
	varied := map[string]string{
		"job_db_inx": "seq+1000", "id_job": "seq+1000", "id_user": "10000+" + draw("user", 200), "id_assoc": "0",
		"time_submit": submit, "time_eligible": submit, "time_start": start, "time_end": start + "+6+" + draw("time", 60),
		"nodelist": "elt(1+seq%7,'a1','a2','v1','v2','cpu1','cpu2','cpu3')", "tres_req": tres, "tres_alloc": tres,
		"timelimit":   "30*(1+" + draw("limit", 8) + ")",
		"submit_line": "concat(if(" + draw("gsub", jobs) + "<seq,'gsub/',''),'sbatch --job-name=run-',seq,' job.sh')",
	}
	for _, table := range []string{"lab_job_table", "lab_step_table"} {
		columns, err := sql("select column_name from information_schema.columns where table_name='" + table + "'")
		if err != nil {
			return err
		}
		var names, values []string
		for _, column := range strings.Fields(columns) {
			names = append(names, "`"+column+"`")
			values = append(values, cmp.Or(varied[column], "t.`"+column+"`"))
		}
		_, err = sql(fmt.Sprintf("set unique_checks=0; insert into %[1]s (%s) select %s "+
			"from (select * from %[1]s limit 1) t, seq_1_to_%[4]d; analyze table %[1]s",
			table, strings.Join(names, ","), strings.Join(values, ","), jobs))
		if err != nil {
			return err
		}
	}
	return nil
}
