#!/usr/bin/env bash
# Runs one workload on a rival engine, from a text file to a folder of text parts.
# The engine replaces this shell, so whoever times the script times the engine.
# Scratch files go to TMPDIR, and SPARK_FLAGS may hold more flags for the JVM.
set -euo pipefail
export LC_ALL=C SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
dir=${MRNODE_RIVALS:-${XDG_CACHE_HOME:-$HOME/.cache}/mrnode-peers}
tmp=${TMPDIR:-/tmp}

usage() {
	cat >&2 <<-END
		usage: run.sh duckdb WORKLOAD INPUT OUTDIR [SECOND_INPUT]    (OUTDIR must exist)
		       run.sh spark rdd|sql WORKLOAD INPUT OUTDIR RUNS EXECUTORS
		WORKLOAD is maxtemp, tiny, wordcount, sort, aggregate or invert;
		for DuckDB also csv, quoted-csv, jsonl, topwords or csvjoin.
	END
	exit 2
}

duckdb() {
	local input="'${2//\'/\'\'}'"
	local csv="read_csv($input, auto_detect=false, header=false, quote='', escape=''"
	local lines="$csv, delim=chr(1), columns={l: 'text'})"
	local visits="$csv, columns={ip: 'text', url: 'text', day: 'text', cents: 'bigint', country: 'text'})"
	local query separator='chr(9)' ordered=false
	case $1 in
	maxtemp | tiny) query="SELECT substr(l, 16, 4), max(substr(l, 26, 5)::int) FROM $lines GROUP BY 1" ;;
	wordcount) query="SELECT w, count(*) FROM (SELECT unnest(string_split(l, ' ')) w FROM $lines) GROUP BY 1" ;;
	sort) query="SELECT l FROM $lines ORDER BY 1" separator='chr(1)' ordered=true ;;
	aggregate) query="SELECT ip, sum(cents) FROM $visits GROUP BY 1" ;;
	invert) query="SELECT url, count(DISTINCT ip) FROM $visits GROUP BY 1" ;;
	csv | quoted-csv) query="SELECT ip, sum(cents) FROM read_csv($input, header=true, types={cents: 'bigint'}) GROUP BY 1" ;;
	jsonl) query="SELECT ip, sum(cents) FROM read_ndjson($input, columns={ip: 'text', cents: 'bigint'}) GROUP BY 1" ;;
	topwords)
		query="SELECT count(*) n, w FROM (SELECT unnest(string_split(l, ' ')) w FROM $lines) GROUP BY w ORDER BY n DESC, w LIMIT 10"
		ordered=true
		;;
	csvjoin)
		query="SELECT c.id, o.id, cents, name, country FROM read_csv($input, header=true) o
			JOIN read_csv('${4//\'/\'\'}', header=true) c ON o.customer = c.id"
		;;
	*) usage ;;
	esac
	exec "$dir/duckdb/bin/duckdb" -c "SET autoinstall_known_extensions=false; SET enable_progress_bar=false;
		SET temp_directory='${tmp//\'/\'\'}/duckdb'; SET preserve_insertion_order=$ordered;
		COPY ($query) TO '${3//\'/\'\'}/part-0' (FORMAT csv, HEADER false, DELIMITER $separator, QUOTE '', ESCAPE '')"
}

spark() {
	local heap=4g flags
	[ "$6" -gt 0 ] || heap=8g
	read -ra flags <<<"${SPARK_FLAGS-}"
	exec java -XX:+UseParallelGC -XX:+UseTransparentHugePages "-Xms$heap" "-Xmx$heap" "${flags[@]}" \
		"-Djava.io.tmpdir=$tmp" "-Dspark.sql.warehouse.dir=$tmp/warehouse" \
		--add-opens=java.base/{java.{lang{,.invoke,.reflect},io,net,nio,util{,.concurrent}},sun.{nio.ch,util.calendar}}=ALL-UNNAMED \
		-cp "$dir/spark-jobs:$dir/spark/pyspark/jars/*" SparkJobs "$@"
}

case ${1-}/$# in
duckdb/[45]) duckdb "${@:2}" ;;
spark/7) spark "${@:2}" ;;
*) usage ;;
esac
