/* A SPANK plugin with an option of each arity. It declares what it needs, so no Slurm headers are. */
struct spank_option {
	const char *name, *arginfo, *usage;
	int has_arg, val;
	int (*cb)(int, const char *, int);
};

const char plugin_name[] = "sample";
const char plugin_type[] = "spank";
const unsigned int plugin_version = RELEASE;

static struct spank_option options[] = {
	{"image", "PATH", "Needs a value. This description is long enough to run on to a second line, --like this.", 1, 0, 0},
	{"writable", 0, "Takes no value.", 0, 1, 0},
	{"scratch", "[SIZE]", "May have a value.", 2, 2, 0},
	{"gpu", "MODE", "Is a prefix of sbatch's own options.", 1, 3, 0},
	{"partner", "NAME", "Makes --part ambiguous.", 1, 4, 0},
};

int spank_option_register(void *spank, struct spank_option *option);

int slurm_spank_init(void *spank, int argc, char **argv)
{
	for (unsigned i = 0; i < sizeof options / sizeof *options; i++)
		spank_option_register(spank, &options[i]);
	return 0;
}
