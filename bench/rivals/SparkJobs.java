import static org.apache.spark.sql.functions.*;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.*;
import org.apache.spark.scheduler.*;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.sql.*;
import scala.Tuple2;

/**
 * SparkJobs rdd|sql WORKLOAD INPUT OUTDIR RUNS EXECUTORS (0 for local mode).
 *
 * <p>Runs one job RUNS times in the same JVMs. For each run it prints the wall seconds, the CPU
 * seconds and the peak resident bytes so far.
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
      executors.add(new ProcessBuilder(cmd).inheritIO().start());
    }
    while (sc.getExecutorIds().size() < n) {
      if (!executors.stream().allMatch(Process::isAlive)) throw new IllegalStateException("an executor died");
      Thread.sleep(20);
    }
  }

  static List<ProcessHandle> processes() {
    List<ProcessHandle> all = new ArrayList<>(List.of(ProcessHandle.current()));
    executors.forEach(p -> all.add(p.toHandle()));
    return all;
  }

  static double wall() { return System.nanoTime() / 1e9; }

  static double cpu() {
    return processes().stream().mapToLong(p -> p.info().totalCpuDuration().orElseThrow().toMillis()).sum() / 1e3;
  }

  static long peakRss() throws Exception {
    long kb = 0;
    for (ProcessHandle p : processes())
      for (String l : Files.readAllLines(Path.of("/proc/" + p.pid() + "/status")))
        if (l.startsWith("VmHWM:")) kb += Long.parseLong(l.replaceAll("\\D", ""));
    return kb * 1024;
  }

  public static void main(String[] a) throws Exception {
    String workload = a[1], in = a[2], out = a[3];
    int runs = Integer.parseInt(a[4]), nodes = Integer.parseInt(a[5]), slots = nodes > 0 ? nodes : CORES;
    long size = new File(in).length();
    boolean sort = workload.equals("sort");
    // One split a slot combines best; many small reduce partitions sort and group best.
    long split = Long.getLong("rival.split", size / (slots * (sort ? 4 : 1)) + (4 << 20));
    boolean smallShuffle = !workload.matches("sort|aggregate|invert");
    int parts = Integer.getInteger("rival.parts", workload.equals("tiny") ? 1 : smallShuffle ? 2 * slots : 32);
    SparkConf conf = new SparkConf().setAppName(workload).setMaster(nodes > 0 ? "loopback" : "local[" + CORES + "]")
        .set("spark.ui.enabled", "false")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.driver.bindAddress", "127.0.0.1");
    Map.ofEntries( // -Dspark.* overrides these
        Map.entry("serializer", "org.apache.spark.serializer.KryoSerializer"),
        Map.entry("kryo.referenceTracking", false),
        Map.entry("locality.wait", 0),
        Map.entry("memory.fraction", 0.8),
        Map.entry("shuffle.compress", sort), // without a real network it pays only there
        Map.entry("shuffle.file.buffer", "256k"),
        Map.entry("shuffle.readHostLocalDisk", false), // executors fetch over TCP, as between machines
        Map.entry("sql.shuffle.partitions", parts),
        Map.entry("sql.adaptive.enabled", false),
        Map.entry("sql.files.maxPartitionBytes", split),
        Map.entry("hadoop.mapreduce.input.fileinputformat.split.minsize", split),
        Map.entry("hadoop.mapreduce.fileoutputcommitter.algorithm.version", 2),
        Map.entry("hadoop.fs.file.impl", NoCrc.class.getName())
    ).forEach((k, v) -> conf.setIfMissing("spark." + k, v.toString()));

    JavaSparkContext sc = new JavaSparkContext(conf);
    try {
      startExecutors(sc.sc(), nodes);
      Runnable job = a[0].equals("sql")
          ? () -> sql(SparkSession.builder().getOrCreate(), workload, in, out)
          : () -> rdd(sc, workload, in, out, parts);
      for (int i = 0; i < runs; i++) {
        FileUtil.fullyDelete(new File(out));
        double cpuBefore = cpu(), start = wall();
        job.run(); // every run builds a new lineage, so no shuffle output is reused
        System.out.printf(Locale.ROOT, "%.4f %.3f %d%n", wall() - start, cpu() - cpuBefore, peakRss());
      }
    } finally {
      sc.stop();
      for (Process p : executors) p.destroyForcibly().waitFor();
    }
  }
}
