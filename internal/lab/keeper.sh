# Runs the command lines that it reads. When its input ends, it kills all that they started and removes the folder $1.
# Its parent is a subreaper that runs nothing else, so every orphan among them becomes that parent's child.
while IFS= read -r line; do
	(eval "$line") </dev/null
done

# Were the subreaper gone, $PPID could by now be the id of a stranger.
while grep -q "^PPid:[[:space:]]*$PPID\$" /proc/$$/status; do
	alive=
	for status in $(grep -ls "^PPid:[[:space:]]*$PPID\$" /proc/[0-9]*/status); do
		pid=${status#/proc/}
		pid=${pid%/status}
		[ "$pid" != $$ ] && kill -KILL "$pid" 2>/dev/null && alive=yes
	done
	[ -n "$alive" ] || break
	sleep 0.02
done
chmod -R u+rwX "$1"
rm -rf "$1"
