#!/usr/bin/env bash
# Installs a rival engine, unless it is there already, and compiles its jobs.
# Needs micromamba, and JDK 17 for Spark, whose jars include Hadoop.
set -euo pipefail
sources=$(cd "$(dirname "$0")" && pwd)
dir=${MRNODE_RIVALS:-${XDG_CACHE_HOME:-$HOME/.cache}/mrnode-peers}
mkdir -p "$dir"
cd "$dir"

need() {
	command -v "$1" >/dev/null || {
		echo "install.sh: $1 is needed, and is not on PATH" >&2
		exit 1
	}
}

fetch() {
	need micromamba
	micromamba create -q -y -p "$PWD/$1" -c conda-forge "${@:2}"
}

compile_jobs() {
	cat "$sources"/{*.java,install.sh} | cmp -s - jobs/compiled && return
	need javac
	mkdir -p jobs/META-INF/services
	echo "SparkJobs\$Cluster" >jobs/META-INF/services/org.apache.spark.scheduler.ExternalClusterManager
	cat >jobs/log4j2.properties <<-END
		appender.err.type = Console
		appender.err.name = err
		appender.err.target = SYSTEM_ERR
		rootLogger.level = error
		rootLogger.appenderRef.err.ref = err
	END
	# The path and classfile checks would report on Spark's own jars.
	javac -proc:none -Xlint:all,-path,-classfile -Werror -cp 'spark/pyspark/jars/*' -d jobs "$sources"/*.java
	cat "$sources"/{*.java,install.sh} >jobs/compiled
}

case ${1-} in
duckdb)
	[ -x duckdb/bin/duckdb ] || fetch duckdb duckdb-cli=1.5.1
	;;
spark)
	# Only pyspark's jars are used, so its Python dependencies are left out.
	[ -d spark/pyspark/jars ] || fetch spark --no-deps pyspark=4.1.2
	compile_jobs
	;;
*)
	echo "usage: install.sh duckdb|spark" >&2
	exit 2
	;;
esac
