# gsub is one static file, so that it runs on any login node.
export CGO_ENABLED = 0

FUZZTIME ?= 30s
# Options for go test, and for the tool behind demo or a benchmark.
TESTFLAGS ?=
ARGS ?=

# Most tests wait for Slurm, so more run at once than there are cores.
gotest = go test -timeout 30m -parallel 5

.PHONY: build demo lab test test-slurm lint fuzz bench bench-outcome bench-small docs

build:
	go build -ldflags '$(ldflags)' -o gsub .

# Shows stranded GPUs and their cure on a private cluster.
demo:
	@scripts/install-packages slurm
	@go run ./tools/demo $(ARGS)

# Opens a shell on a private cluster, with this gsub on its PATH.
lab: build
	@scripts/install-packages slurm
	@PATH='$(CURDIR)':"$$PATH" go run ./tools/lab -layout usage $(ARGS)

# Runs every test, on the host's own Slurm.
test:
	@scripts/install-packages test
	$(gotest) $(TESTFLAGS) ./...

# Runs the tests that need Slurm on another release: make test-slurm SLURM=24.11
test-slurm:
	@scripts/install-packages test
	@scripts/install-slurm $(or $(SLURM),$(error name a release, as in SLURM=24.11))
	GSUB_TEST_SLURM=$(SLURM) $(gotest) -count=1 $(TESTFLAGS) $$(scripts/slurm-packages)

lint:
	go build ./...
	go vet ./...
	scripts/golangci-lint run

# Runs each fuzz target for FUZZTIME.
fuzz:
	@scripts/fuzz $(FUZZTIME)

# Rewrites the pages that are made from the code, and the output of each example.
docs:
	@scripts/install-packages slurm
	go run ./tools/reference
	go test ./internal/script -count=1 -run TestThePage -update
	go test ./advise/hold -count=1 -update
	go test ./e2e -count=1 -run TestDocs -update

# Measures gsub's speed beside plain sbatch.
bench:
	@scripts/install-packages slurm
	@scripts/install-slurm 26.05
	@go run ./tools/bench $(ARGS)

# Measures allocation, stranded GPUs and waits on a production workload: make bench-outcome ARGS='-trace FOLDER'
bench-outcome:
	@scripts/install-packages slurm
	@scripts/install-slurm 26.05
	@go run ./tools/production $(ARGS)

# Measures stranded GPUs and waits on small clusters whose jobs really run, under gsub and its alternatives.
bench-small:
	@scripts/install-packages slurm
	@scripts/install-slurm 26.05
	@go run ./tools/replay $(ARGS)

include packaging/packaging.mk e2e/clients/clients.mk
