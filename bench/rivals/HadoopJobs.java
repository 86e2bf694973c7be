import java.io.*;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.*;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.*;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** HadoopJobs WORKLOAD INPUT OUTDIR runs one job on the local runner, which opens no port. */
public class HadoopJobs {
  /** Index of the first c in t at or after from, or t's length. Mappers never decode to String. */
  static int find(Text t, char c, int from) {
    byte[] b = t.getBytes();
    while (from < t.getLength() && b[from] != c) from++;
    return from;
  }

  static long number(Text t, int from, int to) {
    long n = 0;
    for (byte[] b = t.getBytes(); from < to; from++) n = n * 10 + b[from] - '0';
    return n;
  }

  /** Folds (slice of the line, number) in a hash map, which is faster than a combiner. */
  abstract static class NumberMapper extends Mapper<LongWritable, Text, Text, LongWritable> {
    final Text key = new Text();
    final Map<Text, LongWritable> table = new HashMap<>();

    long fold(long a, long b) { return a + b; }

    void emit(Text line, int from, int to, long n) {
      key.set(line.getBytes(), from, to - from);
      LongWritable old = table.get(key);
      if (old == null) table.put(new Text(key), new LongWritable(n));
      else old.set(fold(old.get(), n));
    }

    protected void cleanup(Context c) throws IOException, InterruptedException {
      for (var e : table.entrySet()) c.write(e.getKey(), e.getValue());
    }
  }

  public static class TempMapper extends NumberMapper {
    long fold(long a, long b) { return Math.max(a, b); }

    protected void map(LongWritable k, Text l, Context c) throws IOException, InterruptedException {
      emit(l, 15, 19, number(l, 26, 30) * (l.getBytes()[25] == '-' ? -1 : 1));
    }
  }

  public static class WordMapper extends NumberMapper {
    protected void map(LongWritable k, Text l, Context c) throws IOException, InterruptedException {
      for (int i = 0, j; i < l.getLength(); i = j + 1) emit(l, i, j = find(l, ' ', i), 1);
    }
  }

  public static class RevenueMapper extends NumberMapper {
    protected void map(LongWritable k, Text l, Context c) throws IOException, InterruptedException {
      int ip = find(l, ',', 0), cents = find(l, ',', find(l, ',', ip + 1) + 1) + 1;
      emit(l, 0, ip, number(l, cents, find(l, ',', cents)));
    }
  }

  public static class LineMapper extends Mapper<LongWritable, Text, Text, NullWritable> {
    protected void map(LongWritable k, Text l, Context c) throws IOException, InterruptedException {
      c.write(l, NullWritable.get());
    }
  }

  public static class UrlMapper extends Mapper<LongWritable, Text, Text, Text> {
    final Text url = new Text(), ip = new Text();

    protected void map(LongWritable k, Text l, Context c) throws IOException, InterruptedException {
      int i = find(l, ',', 0);
      ip.set(l.getBytes(), 0, i);
      url.set(l.getBytes(), i + 1, find(l, ',', i + 1) - i - 1);
      c.write(url, ip);
    }
  }

  public static class MaxReducer extends Reducer<Text, LongWritable, Text, LongWritable> {
    protected void reduce(Text k, Iterable<LongWritable> vs, Context c) throws IOException, InterruptedException {
      long max = Long.MIN_VALUE;
      for (LongWritable v : vs) max = Math.max(max, v.get());
      c.write(k, new LongWritable(max));
    }
  }

  public static class DistinctReducer extends Reducer<Text, Text, Text, LongWritable> {
    protected void reduce(Text k, Iterable<Text> vs, Context c) throws IOException, InterruptedException {
      Set<Text> distinct = new HashSet<>();
      for (Text v : vs) distinct.add(new Text(v));
      c.write(k, new LongWritable(distinct.size()));
    }
  }

  /** Writes TotalOrderPartitioner's split points from the first lines of each split, as TeraSort does. */
  static void sample(Job job) throws Exception {
    List<Text> keys = new ArrayList<>();
    var format = new TextInputFormat();
    var context = new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID());
    for (InputSplit split : format.getSplits(job))
      try (var lines = format.createRecordReader(split, context)) {
        lines.initialize(split, context);
        for (int n = 0; n < 2000 && lines.nextKeyValue(); n++) keys.add(new Text(lines.getCurrentValue()));
      }
    Collections.sort(keys);
    Configuration conf = job.getConfiguration();
    Path file = new Path(conf.get("hadoop.tmp.dir"), "splitpoints");
    try (var w = SequenceFile.createWriter(conf, SequenceFile.Writer.file(file),
        SequenceFile.Writer.keyClass(Text.class), SequenceFile.Writer.valueClass(NullWritable.class))) {
      for (int i = 1, n = job.getNumReduceTasks(); i < n; i++) w.append(keys.get(i * keys.size() / n), NullWritable.get());
    }
    TotalOrderPartitioner.setPartitionFile(conf, file);
    job.setPartitionerClass(TotalOrderPartitioner.class);
  }

  @SuppressWarnings("rawtypes")
  static void use(Job job, Class<? extends Mapper> m, Class<?> value, Class<? extends Reducer> r) {
    job.setMapperClass(m);
    job.setOutputKeyClass(Text.class);
    job.setMapOutputValueClass(value);
    job.setReducerClass(r);
  }

  public static void main(String[] a) throws Exception {
    int cores = Runtime.getRuntime().availableProcessors();
    long size = new File(a[1]).length();
    boolean tiny = size < 1 << 20;
    Configuration conf = new Configuration();
    conf.set("hadoop.tmp.dir", System.getProperty("java.io.tmpdir"));
    conf.setInt("io.file.buffer.size", 128 << 10);
    Map.of( // -Dmapreduce.* overrides these
        "local.map.tasks.maximum", cores,
        "local.reduce.tasks.maximum", cores,
        "job.reduces", tiny ? 1 : cores,
        "task.io.sort.mb", tiny ? 1 : 256,
        "task.io.sort.factor", 100,
        "input.fileinputformat.split.minsize", size / cores + (1 << 20),
        "reduce.input.buffer.percent", 0.7, // reduce straight from memory
        "fileoutputcommitter.algorithm.version", 2,
        "client.completion.pollinterval", 10, // the default would add up to 5 s
        "jobtracker.staging.root.dir", conf.get("hadoop.tmp.dir") + "/staging"
    ).forEach((k, v) -> conf.set("mapreduce." + k, System.getProperty("mapreduce." + k, v.toString())));
    FileSystem.getLocal(conf).setWriteChecksum(false);

    Job job = Job.getInstance(conf, a[0]);
    FileInputFormat.addInputPath(job, new Path(a[1]));
    FileOutputFormat.setOutputPath(job, new Path(a[2]));
    switch (a[0]) {
      case "maxtemp", "tiny" -> use(job, TempMapper.class, LongWritable.class, MaxReducer.class);
      case "wordcount" -> use(job, WordMapper.class, LongWritable.class, LongSumReducer.class);
      case "aggregate" -> use(job, RevenueMapper.class, LongWritable.class, LongSumReducer.class);
      case "invert" -> use(job, UrlMapper.class, Text.class, DistinctReducer.class);
      case "sort" -> {
        use(job, LineMapper.class, NullWritable.class, Reducer.class);
        sample(job);
      }
      default -> throw new IllegalArgumentException(a[0]);
    }
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
