/* Preloaded into sbatch, this makes the working directory the user's home, so that
 * a test can give it a .slurm/defaults without touching the real one. */
struct passwd {
	const char *name, *password;
	unsigned uid, gid;
	const char *gecos, *dir, *shell;
};

int getpwuid_r(unsigned uid, struct passwd *entry, char *buffer, unsigned long size, struct passwd **result)
{
	*entry = (struct passwd){"user", "x", uid, uid, "", ".", "/bin/sh"};
	*result = entry;
	return 0;
}
