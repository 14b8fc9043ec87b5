# What the scripts that start servers share. A server lives in the directory $home.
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

# maven_classpath POM RELEASE prints the jars that a POM lists for a release of Hive, and downloads them once.
maven_classpath() {
	local pom=$1 release=$2 list
	need javac default-jdk-headless >&2
	need mvn maven >&2
	list=${XDG_CACHE_HOME:-$HOME/.cache}/hq/cluster/classpath-$release-$(cksum <"$pom" | cut -d' ' -f1)
	if [[ ! -f $list || ! -f $(cut -d: -f1 "$list") ]]; then
		mvn -B -q -f "$pom" -Dhive.version="$release" dependency:build-classpath -Dmdep.outputFile="$list" >&2 || exit
	fi
	cat "$list"
}

# site prints a site file of the KEY=VALUE lines that it reads.
site() {
	echo '<configuration>'
	sed -E 's|([^=]*)=(.*)|  <property><name>\1</name><value>\2</value></property>|'
	echo '</configuration>'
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
	await "$1"
}

# await PORT waits until the server that was just started listens on a port.
await() {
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
