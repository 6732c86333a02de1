# What the tests of report, top, export and diff share.
# shellcheck shell=bash

# The thread and the function of tests/programs/pages.c that have odd names, as they are shown.
export ODD_THREAD='a b;<i>"&\xff\x1b[7m'
export ODD_FUNCTION='x y;]]></script><script>alert("&")</script>\xff\x1b[7m'

compile_pages() {
	gcc -O0 -g -pthread pages.c "$@" &&
		objcopy --redefine-sym "odd=$(printf %b "$ODD_FUNCTION")" "$2"
}

pages() { build pages compile_pages; }

# pages_recording HEAVY LIGHT: records that program once a run; prints the recording's path.
pages_recording() {
	local path=$BATS_RUN_TMPDIR/pages-$1-$2.data
	[[ -e $path ]] ||
		sonde record -q -g -m 32M -e page-faults:u -c 1 -o "$path" "$(pages)" "$@" || return
	echo "$path"
}

# Makes that recording the test's perf.data.
use_pages() {
	need_perf_events
	cp "$(pages_recording 300 100)" perf.data
}

# The rows of a table, with single spaces.
rows() { grep -E '^[ +-]*[0-9.]+%' | tr -s ' ' | sed 's/^ //; s/ $//'; }

# in_terminal COMMAND...: starts it in tmux. When it ends, "ended with STATUS" is shown, then
# "terminal restored" if its modes are as before. Its pid is in the file `pid`.
# shellcheck disable=SC2016 # the shell in the terminal expands these
in_terminal() {
	need_command tmux
	tmux -S tmux.socket -f /dev/null new-session -d -x 130 -y 40 bash -c '
		trap : INT
		before=$(stty -g)
		bash -c "echo \$\$ >pid; exec \"\$@\"" - "$@"
		echo "ended with $?"
		[[ $(stty -g) != "$before" ]] || echo "terminal restored"
		read -rt 100' - "$@"
}

close_terminal() { [[ ! -S tmux.socket ]] || tmux -S tmux.socket kill-server || true; }
press() { tmux -S tmux.socket send-keys "$@"; }
screen() { tmux -S tmux.socket capture-pane -p; }
screen_has() { screen | grep -qE -- "$1"; }
screen_lacks() { ! screen_has "$1"; }

# These wait for the screen to match a regular expression, or to stop matching it.
shows() { await screen_has "$1" || { screen && false; }; }
hides() { await screen_lacks "$1" || { screen && false; }; }

ends_cleanly() {
	shows "ended with $1"
	shows "terminal restored"
	[[ $(tmux -S tmux.socket display-message -p '#{alternate_on}#{cursor_flag}') == 01 ]]
}
