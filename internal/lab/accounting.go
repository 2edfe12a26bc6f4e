package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const slurmdbdConf = `AuthType=auth/munge
AuthInfo=socket=%[1]s/munge.sock
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=%[3]d
SlurmUser=%[2]s
CommunicationParameters=NoInAddrAny
PidFile=%[1]s/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=%[4]d
StorageUser=%[2]s
StorageLoc=%[6]s
PluginDir=%[5]s
`

const accountingConf = `AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=%d
AccountingStoragePass=%s/munge.sock`

// startDatabase starts MariaDB, and returns its port.
func (c *Cluster) startDatabase(ctx context.Context) (int, error) {
	port, err := c.reservePort()
	if err := errors.Join(err, require("/usr/sbin/mariadbd"), os.Mkdir(c.path("db"), 0o700)); err != nil {
		return 0, err
	}
	// The data is thrown away, so nothing waits for the disk.
	options := []string{"--no-defaults", "--datadir=" + c.path("db"), "--tmpdir=" + c.path("db"),
		"--user=" + c.owner.Name,
		"--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync",
		"--innodb-file-per-table=0", "--innodb-doublewrite=0", "--innodb-flush-method=nosync",
		"--innodb-stats-persistent=0"}
	if _, err := c.Output("mariadb-install-db", append(options, "--skip-test-db", "--skip-name-resolve")...); err != nil {
		return 0, err
	}
	err = c.spawn("mariadbd", slices.Concat([]string{"/usr/sbin/mariadbd"}, options, []string{
		"--skip-grant-tables", "--bind-address=127.0.0.1", fmt.Sprint("--port=", port),
		"--socket=" + c.path("db.sock")})...)
	if err != nil {
		return 0, err
	}
	return port, c.await(ctx, "mariadbd", listening(port))
}

// sharedServer returns a cluster that runs only MariaDB, on its port, until this process ends.
var sharedServer = sync.OnceValues(func() (*Cluster, error) {
	c, err := newCluster(0)
	if err == nil {
		c.port, err = c.startDatabase(context.Background())
	}
	return c, err
})

// database returns the port and the name of an empty database.
func (c *Cluster) database(ctx context.Context, shared bool) (port int, name string, err error) {
	if !shared {
		port, err = c.startDatabase(ctx)
		return port, "slurm_acct_db", err
	}
	server, err := sharedServer()
	if err != nil {
		return 0, "", err
	}
	return server.port, "lab_" + rand.Text(), nil
}

// startAccounting starts slurmdbd with these further settings, and returns the slurm.conf lines that use it.
func (c *Cluster) startAccounting(ctx context.Context, settings []string, sharedDatabase bool) (string, error) {
	databasePort, database, databaseErr := c.database(ctx, sharedDatabase)
	port, portErr := c.reservePort()
	conf := Merge(fmt.Sprintf(slurmdbdConf, c.Dir, c.owner.Name, port, databasePort, c.slurm.plugins, database),
		settings...)
	err := errors.Join(databaseErr, portErr, require(c.slurm.daemons+"/slurmdbd"),
		os.WriteFile(c.path("slurmdbd.conf"), []byte(conf), 0o600))
	if err != nil {
		return "", err
	}
	// The host's MariaDB serves every release, with its own client: newer ones insist on TLS,
	// which costs a retry after 5 s.
	client, _ := filepath.Glob("/usr/lib/*/libmariadb.so.3")
	const preloaded = `LD_PRELOAD="$LD_PRELOAD $1" exec "$0" -D`
	if err := c.spawn("slurmdbd", "sh", "-c", preloaded, c.slurm.daemons+"/slurmdbd",
		strings.Join(client, " ")); err != nil {
		return "", err
	}
	return fmt.Sprintf(accountingConf, port, c.Dir), c.await(ctx, "slurmdbd", listening(port))
}

func splitAtGRES(lines []string) (without, with []string) {
	for _, text := range lines {
		if strings.Contains(text, "gres/") {
			with = append(with, text)
		} else {
			without = append(without, text)
		}
	}
	return without, with
}

func (c *Cluster) sacctmgr(lines []string) error {
	users := strings.Join(slices.Compact([]string{c.owner.Name, c.ordinary.Name}), ",")
	for _, text := range lines {
		args := strings.Fields("--immediate " + strings.ReplaceAll(text, "$USERS", users))
		if _, err := c.Output("sacctmgr", args...); err != nil {
			return err
		}
	}
	return nil
}
