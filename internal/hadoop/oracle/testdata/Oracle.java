import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapred.lib.*;
import org.apache.hadoop.mapred.lib.aggregate.*;

/**
 * Answers each line of stdin with one line. A question is a verb and its arguments, and an answer a
 * list; both are in hex with a space after each item. The one argument is a folder to work in.
 */
public class Oracle {
  static final HexFormat HEX = HexFormat.of();
  static File folder;

  final List<byte[]> args = new ArrayList<>();
  final StringBuilder answer = new StringBuilder();
  final JobConf conf = new JobConf(false);

  public static void main(String[] argv) throws Exception {
    folder = new File(argv[0]);
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    var out = new PrintWriter(System.out);
    for (String line; (line = in.readLine()) != null; ) out.println(new Oracle().ask(line));
    out.flush();
  }

  String ask(String line) throws Exception {
    String[] items = line.split(" ", -1);
    for (int i = 0; i < items.length - 1; i++) args.add(HEX.parseHex(items[i]));
    switch (word()) {
      case "partition" -> partition();
      case "compare" -> compare();
      case "aggregate" -> aggregate();
      case "lines" -> lines();
      case "inputs" -> inputs();
      case "rename" -> rename();
      default -> throw new IllegalArgumentException(line);
    }
    return answer.toString();
  }

  String word() {
    return new String(args.remove(0), StandardCharsets.UTF_8);
  }

  void say(Object item) {
    byte[] bytes = item instanceof Text text ? text.copyBytes() : item.toString().getBytes(StandardCharsets.UTF_8);
    answer.append(HEX.formatHex(bytes)).append(' ');
  }

  /** Separator, options, partitions, keys: for each key its partition by hash and by fields. */
  void partition() {
    conf.set("mapreduce.map.output.key.field.separator", word());
    conf.set("mapreduce.partition.keypartitioner.options", word());
    int n = Integer.parseInt(word());
    var byFields = new KeyFieldBasedPartitioner<Text, Text>();
    byFields.configure(conf);
    for (byte[] key : args) {
      say(new HashPartitioner<Text, Text>().getPartition(new Text(key), null, n));
      say(byFields.getPartition(new Text(key), null, n));
    }
  }

  /** Separator, options, keys: one of < = > for every ordered pair. */
  void compare() throws IOException {
    conf.set("mapreduce.map.output.key.field.separator", word());
    conf.set("mapreduce.partition.keycomparator.options", word());
    var comparator = new KeyFieldBasedComparator<Text, Text>();
    comparator.configure(conf);
    var signs = new StringBuilder();
    for (byte[] first : args) {
      for (byte[] second : args) {
        byte[] a = serialize(first), b = serialize(second);
        signs.append("<=>".charAt(1 + Integer.signum(comparator.compare(a, 0, a.length, b, 0, b.length))));
      }
    }
    say(signs);
  }

  static byte[] serialize(byte[] key) throws IOException {
    var bytes = new ByteArrayOutputStream();
    new Text(key).write(new DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  /** Key, values: what the reducer writes. */
  void aggregate() throws IOException {
    Text key = new Text(word());
    try {
      new ValueAggregatorReducer<Text, Text>().reduce(key, args.stream().map(Text::new).iterator(), (name, value) -> {
        say(name);
        say(value);
      }, Reporter.NULL);
    } catch (RuntimeException e) {
      say("fails");
    }
  }

  /** Delimiter, content: the offset and the text of each record. */
  void lines() throws IOException {
    String delimiter = word();
    if (!delimiter.isEmpty()) conf.set("textinputformat.record.delimiter", delimiter);
    File file = new File(folder, "lines");
    Files.write(file.toPath(), args.get(0));
    var format = new TextInputFormat();
    format.configure(conf);
    var split = new FileSplit(new Path(file.toURI()), 0, file.length(), new String[0]);
    try (var reader = format.getRecordReader(split, conf, Reporter.NULL)) {
      LongWritable offset = new LongWritable();
      for (Text text = new Text(); reader.next(offset, text); ) {
        say(offset);
        say(text);
      }
    }
  }

  /** A property to switch on, and a list of globs within the folder "tree": the files read, sorted. */
  void inputs() throws IOException {
    conf.setBoolean(word(), true);
    String tree = new File(folder, "tree").getPath();
    conf.setWorkingDirectory(new Path("file:" + tree));
    FileInputFormat.addInputPaths(conf, word());
    var format = new TextInputFormat();
    format.configure(conf);
    try {
      Arrays.stream(format.getSplits(conf, 1))
          .map(split -> ((FileSplit) split).getPath().toUri().getPath().substring(tree.length() + 1))
          .sorted().forEach(this::say);
    } catch (IOException e) {
      say("fails");
    }
  }

  /** An old name and a new one: what the second holds once the first is set. */
  void rename() {
    var empty = new Configuration(false);
    empty.set(word(), "same");
    say(empty.get(word(), "unrelated"));
  }
}
