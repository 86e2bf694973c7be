#!/usr/bin/env bash
# Starts a rival engine. It replaces this shell, so whoever times the script times the engine.
# Scratch files go to TMPDIR, and JAVA_FLAGS may hold more flags for a JVM.
set -euo pipefail
export LC_ALL=C SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
dir=${MRNODE_RIVALS:-${XDG_CACHE_HOME:-$HOME/.cache}/mrnode-peers}
tmp=${TMPDIR:-/tmp}

# jvm HEAP ARGUMENT...
jvm() {
	local flags
	read -ra flags <<<"${JAVA_FLAGS-}"
	exec java -XX:+UseParallelGC -XX:+UseTransparentHugePages "-Xms$1" "-Xmx$1" "-Djava.io.tmpdir=$tmp" "${flags[@]}" "${@:2}"
}

case ${1-}/$# in
duckdb/2)
	exec "$dir/duckdb/bin/duckdb" -c "$2"
	;;
spark/3)
	heap=4g
	[ "$2" -gt 0 ] || heap=8g
	jvm "$heap" "-Dspark.sql.warehouse.dir=$tmp/warehouse" \
		--add-opens=java.base/{java.{lang{,.invoke,.reflect},io,net,nio,util{,.concurrent}},sun.{nio.ch,util.calendar}}=ALL-UNNAMED \
		-cp "$dir/jobs:$dir/spark/pyspark/jars/*" SparkJobs "${@:2}"
	;;
hadoop/4)
	# With only the jars that it needs, it starts sooner.
	printf -v jars ':%s' "$dir"/spark/pyspark/jars/{hadoop-client,slf4j-api,jcl-over-slf4j,log4j-{1.2-api,api,core,slf4j2},snappy-java,lz4-java}-*.jar
	jvm 6g -cp "$dir/jobs$jars" HadoopJobs "${@:2}"
	;;
*)
	echo "usage: run.sh duckdb SQL | spark EXECUTORS COMPRESS | hadoop WORKLOAD INPUT OUTDIR" >&2
	exit 2
	;;
esac
