import static org.apache.spark.sql.functions.*;

import java.io.*;
import java.lang.management.ManagementFactory;
import java.util.*;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.*;
import org.apache.spark.scheduler.*;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.sql.*;
import scala.Tuple2;
import scala.jdk.javaapi.CollectionConverters;

/**
 * SparkJobs EXECUTORS COMPRESS: a standing Spark, in local mode for 0 executors. COMPRESS (true or
 * false) is for the shuffle.
 *
 * <p>Each line of standard input is a request, with tabs between its words, and is answered with
 * "done". It is either "clean" or "rdd|sql WORKLOAD INPUT OUTDIR".
 */
public class SparkJobs {
  static final int CORES = Runtime.getRuntime().availableProcessors();
  static final List<Process> executors = new ArrayList<>();

  static void rdd(JavaSparkContext sc, String workload, String in, String out, int n) {
    JavaRDD<String> lines = sc.textFile(in, 1);
    if (workload.equals("sort")) {
      lines.mapToPair(l -> new Tuple2<>(l, true)).sortByKey(true, n).keys().saveAsTextFile(out);
      return;
    }
    JavaPairRDD<?, ?> result = switch (workload) {
      case "maxtemp", "tiny" -> lines
          .mapToPair(l -> new Tuple2<>(Integer.parseInt(l, 15, 19, 10), Integer.parseInt(l, 25, 30, 10)))
          .reduceByKey(Math::max, 1);
      case "wordcount" -> lines.flatMap(l -> Arrays.asList(l.split(" ")).iterator())
          .mapToPair(w -> new Tuple2<>(w, 1L)).reduceByKey(Long::sum, n);
      case "aggregate" -> lines.mapToPair(l -> {
        int end = l.lastIndexOf(','), start = l.lastIndexOf(',', end - 1) + 1;
        return new Tuple2<>(l.substring(0, l.indexOf(',')), Long.parseLong(l, start, end, 10));
      }).reduceByKey(Long::sum, n);
      case "invert" -> lines.mapToPair(l -> {
        int i = l.indexOf(',');
        return new Tuple2<>(l.substring(i + 1, l.indexOf(',', i + 1)), l.substring(0, i));
      }).groupByKey(n).mapValues(ips -> {
        Set<String> distinct = new HashSet<>();
        ips.forEach(distinct::add);
        return distinct.size();
      });
      default -> throw new IllegalArgumentException(workload);
    };
    result.map(t -> t._1() + "\t" + t._2()).saveAsTextFile(out);
  }

  /** Byte offsets skip UTF-8 scanning; DISTRIBUTE BY skips partial aggregates that shrink little. */
  static void sql(SparkSession spark, String workload, String in, String out) {
    spark.read().text(in).createOrReplaceTempView("t");
    String visits = """
        (SELECT substring_index(value, ',', 1) ip,
                substring_index(substring_index(value, ',', 2), ',', -1) url,
                bigint(substring_index(substring_index(value, ',', -2), ',', 1)) cents FROM t)""";
    Dataset<Row> rows = spark.sql(switch (workload) {
      case "maxtemp", "tiny" -> "SELECT string(substr(binary(value), 16, 4)) k,"
          + " max(int(string(substr(binary(value), 26, 5)))) v FROM t GROUP BY 1";
      case "wordcount" -> "SELECT k, count(*) v FROM (SELECT explode(split(value, ' ')) k FROM t) GROUP BY 1";
      case "sort" -> "SELECT value FROM t ORDER BY 1";
      case "aggregate" -> "SELECT ip k, sum(cents) v FROM (FROM " + visits + " SELECT ip, cents DISTRIBUTE BY ip) GROUP BY 1";
      case "invert" -> "SELECT url k, count(DISTINCT ip) v FROM (FROM " + visits + " SELECT url, ip DISTRIBUTE BY url) GROUP BY 1";
      default -> throw new IllegalArgumentException(workload);
    });
    if (!workload.equals("sort")) rows = rows.select(concat_ws("\t", col("k"), col("v")));
    rows.write().text(out);
  }

  /** The local file system without its .crc side files, which the other engines do not write. */
  public static class NoCrc extends LocalFileSystem {
    { setWriteChecksum(false); setVerifyChecksum(false); }
  }

  /**
   * A cluster of real executor processes that main starts itself. Spark's standalone master
   * and workers only launch executors, and their web servers cannot be switched off.
   */
  public static class Cluster implements ExternalClusterManager {
    public boolean canCreate(String master) { return master.equals("loopback"); }
    public TaskScheduler createTaskScheduler(SparkContext sc, String master) { return new TaskSchedulerImpl(sc); }
    public SchedulerBackend createSchedulerBackend(SparkContext sc, String master, TaskScheduler s) {
      return new CoarseGrainedSchedulerBackend((TaskSchedulerImpl) s, sc.env().rpcEnv());
    }
    public void initialize(TaskScheduler s, SchedulerBackend b) { ((TaskSchedulerImpl) s).initialize(b); }
  }

  static void startExecutors(SparkContext sc, int n) throws Exception {
    for (int i = 0; i < n; i++) {
      List<String> cmd = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
      cmd.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
      cmd.addAll(List.of("-cp", System.getProperty("java.class.path"),
          "org.apache.spark.executor.CoarseGrainedExecutorBackend", "--executor-id", "" + i, "--cores", "1",
          "--hostname", "127.0.0.1", "--bind-address", "127.0.0.1", "--app-id", sc.applicationId(),
          "--driver-url", "spark://CoarseGrainedScheduler@127.0.0.1:" + sc.conf().get("spark.driver.port")));
      executors.add(new ProcessBuilder(cmd).redirectOutput(ProcessBuilder.Redirect.DISCARD)
          .redirectError(ProcessBuilder.Redirect.INHERIT).start());
    }
    while (sc.getExecutorIds().size() < n) {
      if (!executors.stream().allMatch(Process::isAlive)) throw new IllegalStateException("an executor died");
      Thread.sleep(20);
    }
  }

  /** Every run builds a new lineage, so no shuffle output is reused. */
  static void run(JavaSparkContext sc, int slots, String api, String workload, String in, String out) {
    // One split a slot combines best; many small reduce partitions sort and group best.
    long split = Long.getLong("rival.split", new File(in).length() / (slots * (workload.equals("sort") ? 4 : 1)) + (4 << 20));
    boolean smallShuffle = !workload.matches("sort|aggregate|invert");
    int parts = Integer.getInteger("rival.parts", workload.equals("tiny") ? 1 : smallShuffle ? 2 * slots : 32);
    sc.hadoopConfiguration().setLong("mapreduce.input.fileinputformat.split.minsize", split);
    if (api.equals("rdd")) {
      rdd(sc, workload, in, out, parts);
      return;
    }
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark.conf().set("spark.sql.shuffle.partitions", parts);
    spark.conf().set("spark.sql.files.maxPartitionBytes", split);
    sql(spark, workload, in, out);
  }

  /** Removes old shuffle files now, which Spark would do during some later run. */
  static void clean(SparkContext sc) {
    MapOutputTrackerMaster tracker = (MapOutputTrackerMaster) sc.env().mapOutputTracker();
    for (Object id : new ArrayList<>(CollectionConverters.asJava(tracker.shuffleStatuses()).keySet()))
      sc.cleaner().get().doCleanupShuffle((Integer) id, true);
  }

  public static void main(String[] args) throws Exception {
    int nodes = Integer.parseInt(args[0]);
    SparkConf conf = new SparkConf().setAppName("bench").setMaster(nodes > 0 ? "loopback" : "local[" + CORES + "]")
        .set("spark.ui.enabled", "false")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.driver.bindAddress", "127.0.0.1");
    Map.ofEntries( // -Dspark.* overrides these
        Map.entry("serializer", "org.apache.spark.serializer.KryoSerializer"),
        Map.entry("kryo.referenceTracking", false),
        Map.entry("locality.wait", 0),
        Map.entry("memory.fraction", 0.8),
        Map.entry("shuffle.compress", args[1]),
        Map.entry("shuffle.file.buffer", "256k"),
        Map.entry("shuffle.readHostLocalDisk", false), // executors fetch over TCP, as between machines
        Map.entry("sql.adaptive.enabled", false),
        Map.entry("hadoop.mapreduce.fileoutputcommitter.algorithm.version", 2),
        Map.entry("hadoop.fs.file.impl", NoCrc.class.getName())
    ).forEach((k, v) -> conf.setIfMissing("spark." + k, v.toString()));

    JavaSparkContext sc = new JavaSparkContext(conf);
    try {
      startExecutors(sc.sc(), nodes);
      BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
      for (String line; (line = requests.readLine()) != null; System.out.println("done")) {
        String[] a = line.split("\t");
        if (a[0].equals("clean")) clean(sc.sc());
        else run(sc, nodes > 0 ? nodes : CORES, a[0], a[1], a[2], a[3]);
      }
    } finally {
      sc.stop();
      for (Process p : executors) p.destroyForcibly().waitFor();
    }
  }
}
