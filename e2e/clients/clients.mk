# The clients to run, as a pattern: make test-clients CLIENTS='submitit|snakemake'
CLIENTS ?= submitit|dask|parsl|snakemake|batchtools
debian_clients = $(if $(findstring snakemake,$(CLIENTS)),snakemake) $(if $(findstring batchtools,$(CLIENTS)),r-cran-batchtools)

.PHONY: test-clients

# Runs real workflow engines with gsub as their sbatch. The Python ones come from conda-forge.
test-clients:
	@scripts/install-packages slurm $(debian_clients)
	go test -tags clients -timeout 30m -count=1 -run 'TestClients/($(CLIENTS))' $(TESTFLAGS) ./e2e/clients
