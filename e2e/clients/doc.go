// Package clients tests gsub, linked as sbatch, under real workflow engines. Run it with make test-clients.
package clients
