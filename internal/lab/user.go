package lab

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
)

// User is someone who can run commands on a cluster.
type User struct {
	Name     string
	UID, GID int
	Home     string // a folder of the user's own inside the cluster's, fit for scripts and job output
}

// Owner returns the current user, who is the cluster's administrator.
func (c *Cluster) Owner() User { return c.owner }

// Ordinary returns a user with no privileges: daemon.
// Only root can act as another user, so for anyone else it is Owner.
func (c *Cluster) Ordinary() User { return c.ordinary }

func (c *Cluster) addUsers() (err error) {
	if c.owner, err = c.addUser(user.Current()); err != nil {
		return err
	}
	c.ordinary = c.owner
	if c.owner.UID == 0 {
		// Not nobody: 26.05 gives that name an id of its own, and so no account.
		c.ordinary, err = c.addUser(user.Lookup("daemon"))
	}
	return err
}

func (c *Cluster) addUser(account *user.User, lookupErr error) (User, error) {
	if lookupErr != nil {
		return User{}, fmt.Errorf("finding a user for the cluster: %w", lookupErr)
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	u := User{account.Username, uid, gid, c.path("home", account.Username)}
	err := errors.Join(uidErr, gidErr, u.mkdir(u.Home, 0o755))
	for _, dir := range []string{u.CacheDir(), u.RuntimeDir(), u.TempDir()} {
		err = errors.Join(err, u.mkdir(dir, 0o700))
	}
	return u, err
}

func (u User) mkdir(dir string, mode os.FileMode) error {
	return errors.Join(os.Mkdir(dir, mode), os.Chown(dir, u.UID, -1))
}

// CacheDir is the user's XDG_CACHE_HOME.
func (u User) CacheDir() string { return filepath.Join(u.Home, ".cache") }

// RuntimeDir is the user's XDG_RUNTIME_DIR.
func (u User) RuntimeDir() string { return filepath.Join(u.Home, ".run") }

// TempDir is the user's TMPDIR.
func (u User) TempDir() string { return filepath.Join(u.Home, ".tmp") }
