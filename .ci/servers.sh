# What the scripts that start the Metastore and the KDC share. A server lives in the directory $home.
# shellcheck shell=bash disable=SC2154

# need COMMAND PACKAGE... installs Debian's packages unless the command is there.
need() {
	command -v "$1" >/dev/null && return
	if [[ $EUID != 0 ]] || ! command -v apt-get >/dev/null; then
		echo "cluster: $1 is missing; install ${*:2}" >&2
		exit 1
	fi
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}"
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# running succeeds if the recorded process is still this server, and not another with its number.
running() {
	[[ -f $home/pid ]] && ps -ww -o args= -p "$(<"$home/pid")" | grep -qF "$home"
}

# serve PORT COMMAND... starts a server, and waits until it listens.
serve() {
	(cd "$home" && exec nohup "${@:2}") </dev/null >"$home/log" 2>&1 &
	echo $! >"$home/pid"
	for _ in $(seq 1500); do
		(: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null && return
		kill -0 $! 2>/dev/null || break
		sleep 0.2
	done
	tail -n 40 "$home/log"
	echo "cluster: the server in $home did not start" >&2
	stop
	exit 1
}

stop() {
	if running; then
		kill -KILL "$(<"$home/pid")" # its data is about to be deleted
		while running; do sleep 0.1; done
	fi
	rm -rf "$home"
}
