package check

import (
	"strings"

	"gsub/site"
)

func sourceUnderShCheck() Check {
	return Check{
		ID: "source-under-sh", Level: site.Warn, run: sourceUnderSh,
		Summary: "the script uses source, which /bin/sh may lack",
		Explanation: "--wrap and #!/bin/sh run under /bin/sh. Where that is dash, as on Debian and Ubuntu, source is " +
			"not found and the job goes on without its environment. gsub looks at the submit host's /bin/sh, " +
			"and gives a note where it has only a saved snapshot.",
		Example: Example{Given: "/bin/sh is dash", Script: "sh -c 'source ./env.sh'"},
	}
}

func sourceUnderSh(j *Job) []Finding {
	run := bodyOf(j).Source
	if run.Line == 0 || (j.Host != nil && !j.Host.ShLacksSource()) {
		return nil
	}
	f := Finding{
		Origin: originOf(j, run.Place), Level: noteUnless(j.Host != nil && run.Sure),
		Message: "this runs under /bin/sh, which has no source command here",
		Fix:     "write . for source, or use bash",
	}
	if j.Host == nil {
		f.Message = "this runs under /bin/sh, which has no source command where it is dash"
	}
	if run.File == "" && strings.HasPrefix(j.Request.Script.Text, "#!/bin/sh") {
		f.Fix = "start the script with #!/bin/bash, or write . for source"
	}
	return []Finding{f}
}

func missingWaitCheck() Check {
	return Check{
		ID: "missing-wait", Level: site.Warn, run: missingWait,
		Summary: "the script ends while its work is still in the background",
		Explanation: "A job ends with its script, and Slurm then kills what was started with &, even under nohup. " +
			"The job counts as completed. gsub says nothing where anything that may take time comes after the &.",
		Example: Example{Script: "./sim &"},
	}
}

func missingWait(j *Job) []Finding {
	run := bodyOf(j).Abandoned()
	if run.Line == 0 {
		return nil
	}
	return gather(j, nil, Finding{
		Message: run.Name + " is started with &, and the script then ends, so Slurm will kill it",
		Fix:     "add a line that says wait, once all that ends in & has been started",
	}, run.Place, run.Sure)
}
