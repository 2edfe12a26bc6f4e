PREFIX ?= /usr/local
# Not every shell expands the ~ of PREFIX=~/.local.
prefix = $(DESTDIR)$(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(shell printf '%s' '$(PREFIX)' | cut -c2-),$(PREFIX))

release = $(shell scripts/release-name)
commit = $(shell [ ! -e .git ] || git rev-parse HEAD)
ldflags = -X gsub/cmd/internal/app.tag=$(release) -X gsub/cmd/internal/app.commit=$(commit)

.PHONY: install uninstall dist check-dist test-dist

install: build
	packaging/stage
	packaging/copy install '$(prefix)'

uninstall:
	packaging/copy uninstall '$(prefix)'

# Builds the archives, debs and rpms into dist/. It publishes nothing, and needs no tag or remote.
dist:
	GSUB_RELEASE=$(release) GSUB_COMMIT=$(commit) scripts/goreleaser release --snapshot --clean

check-dist:
	scripts/goreleaser check

# Installs gsub in each way that the manual gives, and routes a job with it. The deb and the rpm need root, and are removed again.
test-dist: dist
	@scripts/install-packages slurm lmod rpm
	go test -tags dist -timeout 30m -count=1 -run TestDist $(TESTFLAGS) ./e2e
