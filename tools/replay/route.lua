-- What a site would install in the controller instead of gsub: CPU jobs stay off the GPU nodes.
function slurm_job_submit(job, partitions, uid)
  local wants_gpu = ((job.tres_per_node or "") .. (job.tres_per_job or "")):find("gpu")
  if partitions.cpu and partitions.gpu then
    job.partition = job.partition or (wants_gpu and "gpu" or "cpu")
  elseif not wants_gpu then
    job.features = job.features or "nogpu"
  end
  return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, uid)
  return slurm.SUCCESS
end
