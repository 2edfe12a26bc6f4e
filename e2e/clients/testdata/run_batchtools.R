# Runs one function through batchtools, with the Slurm template that it ships.
library(batchtools)

registry <- makeRegistry("registry", conf.file = NA)
registry$cluster.functions <- makeClusterFunctionsSlurm("slurm-simple", array.jobs = FALSE)
batchMap(function(a, b) sprintf("job=%s answer=%d", Sys.getenv("SLURM_JOB_ID"), a * b), a = 6, b = 7)
submitJobs(resources = list(walltime = 600, ncpus = 2, memory = 1000))
stopifnot(waitForJobs(sleep = 1))
cat(sprintf("submitted=%s %s\n", getJobTable()$batch.id, loadResult(1)))
