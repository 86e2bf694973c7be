package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// asHadoopUser keeps the tester's own Hadoop settings out.
func asHadoopUser(u *user, name string) *user {
	u.env = append(u.env, "HADOOP_CONF_DIR=", "HADOOP_USER_NAME="+name)
	return u
}

func newHadoopMeshUser(t *testing.T, name string) *user {
	u, _ := newMeshUser(t)
	return asHadoopUser(u, name)
}

func (u *user) hadoop(line string) string {
	u.Helper()
	return u.ok(words("hadoop " + line)...)
}

func TestHadoopRules(t *testing.T) {
	t.Parallel()
	for _, rule := range slices.Concat(hadoopInputRules, hadoopShuffleRules, hadoopCommandRules, hadoopRefusals) {
		t.Run(rule.name, func(t *testing.T) { rule.run(asHadoopUser(newUser(t), "rules")) })
		if rule.onMesh {
			t.Run(rule.name+" on a mesh", func(t *testing.T) { rule.run(newHadoopMeshUser(t, "rules")) })
		}
	}
}

func (r hadoopRule) run(u *user) {
	u.write("in", r.in)
	for name, text := range r.files {
		u.write(name, text)
	}
	args := slices.Concat(words("hadoop jar hadoop-streaming.jar -fs local"), r.args)
	for option, value := range map[string]string{"-input": "in", "-output": "out"} {
		if !slices.Contains(args, option) {
			args = append(args, option, value)
		}
	}
	u.equal(u.exits(u.start(args...), r.code, r.says), "")
	if r.code != 0 {
		if _, err := os.Stat(filepath.Join(u.dir, "out")); err == nil {
			u.Fatal("a job that failed left an output")
		}
		return
	}
	names, ended := strings.CutPrefix(u.list("out"), "_SUCCESS ")
	if !ended || r.parts != "" && names != r.parts {
		u.Fatalf("the output holds %s", u.list("out"))
	}
	var parts []string
	for name := range strings.FieldsSeq(names) {
		if filepath.Ext(name) == "" {
			parts = append(parts, u.read("out/"+name))
		} else {
			parts = append(parts, u.hadoop("fs -fs local -text out/"+name))
		}
	}
	u.equal(strings.Join(parts, "|"), r.want)
}

func TestHadoopJarsDoNotRun(t *testing.T) {
	u := asHadoopUser(newUser(t), "jars")
	u.write("mine.jar", zipOfOne("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\r\nMain-Class: com.example.Wor\r\n dCount\r\n"))
	u.fails(1, "cannot run com.example.WordCount", words("hadoop jar mine.jar -input in -output out")...)
	u.fails(1, "cannot run wordcount", words("hadoop jar hadoop-mapreduce-examples.jar wordcount in out")...)
	u.fails(1, `"distcp" is not supported`, words("hadoop distcp a b")...)
}

func TestUnderHadoopsNames(t *testing.T) {
	u := asHadoopUser(newUser(t), "names")
	call := func(name, line string) string {
		link := filepath.Join(u.dir, name)
		u.check(os.Symlink(mrnodePath, link))
		return u.exits(u.startProgram(link, words(line)...), 0)
	}
	u.write("in", "b\na\n")
	u.write("etc/core-site.xml", `<configuration><property name="fs.defaultFS" value="file:///"/>
		<property name="fs.s3a.secret.key" value="hush"/></configuration>`)
	u.env = append(u.env, "HADOOP_CONF_DIR=etc")
	call("mapred", "streaming -D fs.s3a.session.token=hush -input in -output out -mapper sh~-c~'cat;~env~|~grep~-i~fs_[s3d]'")
	u.equal(call("hdfs", "dfs -cat out/part-*"), "a\t\nb\t\nfs_defaultFS=file:///\t\nfs_default_name=file:///\t\n")
	u.equal(strings.Split(call("hadoop", "version"), "\n")[0], "Hadoop 3.4.2")
}

func TestHadoopMaxTemperature(t *testing.T) {
	readings := filepath.Join(os.Getenv("MRNODE_TESTDATA"), "ncdc")
	if _, err := exec.LookPath("python3"); err != nil || os.Getenv("MRNODE_TESTDATA") == "" {
		t.Skip("needs python3 and $MRNODE_TESTDATA")
	}
	scripts, _ := filepath.Abs("../../examples/streaming")
	everywhere(t, func(u *user) {
		input, output := "file://"+readings, "file://"+u.dir+"/out"
		if asHadoopUser(u, "weather"); strings.HasSuffix(u.Name(), "mesh") {
			u.ok("hadoop", "fs", "-put", readings, "ncdc")
			input, output = "ncdc", "maxima"
		}
		u.ok("hadoop", "jar", "hadoop-streaming.jar", "-files", scripts+"/mapper.py,"+scripts+"/reducer.py", "-input", input, "-output", output,
			"-mapper", "mapper.py", "-combiner", "reducer.py", "-reducer", "reducer.py")
		u.equal(u.ok("hadoop", "fs", "-cat", output+"/part-*"), "1901\t317\n1902\t244\n")
	})
}

// onPseudoTerminal returns the exit code and all that a command printed, as mrjob sees them.
func (u *user) onPseudoTerminal(args ...string) (int, string) {
	cmd := exec.CommandContext(u.Context(), mrnodePath, args...)
	cmd.Dir, cmd.Env = u.dir, slices.Concat(os.Environ(), u.env, []string{"TERM=xterm-256color"})
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	u.check(err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // which ends with EIO
	_ = cmd.Wait()                   // the exit code tells
	text := strings.ReplaceAll(string(shown), "\r\n", "\n")
	if strings.ContainsAny(text, "\x1b\r") {
		u.Fatalf("the terminal was steered: %q", text)
	}
	return cmd.ProcessState.ExitCode(), text
}

// logged checks that the log has these messages, in this order.
func (u *user) logged(log string, messages ...string) {
	u.Helper()
	for _, message := range messages {
		at := regexp.MustCompile(`(?m)^\S+ \S+ [A-Z]+ \S+: ` + message + `$`).FindStringIndex(log)
		if at == nil {
			u.Fatalf("no message %q in:\n%s", message, log)
		}
		log = log[at[1]:]
	}
}

// TestTheCallsOfMrjob makes the calls of mrjob's Hadoop runner, in its order.
func TestTheCallsOfMrjob(t *testing.T) {
	u := newHadoopMeshUser(t, "mrjob")
	const tmp = "hdfs:///user/mrjob/tmp/mrjob/job.mrjob.20240101.120000.000001"
	u.write("wrapper.sh", `"$@"`)
	u.write("job.sh", `case $1 in
		--mapper) echo reporter:counter:Steps,maps,1 >&2; cat lib.zip/extra - ;;
		--reducer) cat ;;
		*) printf 'Traceback:\n\033[31mValueError\n' >&2; exit 1 ;;
		esac`)
	u.write("lib.zip", zipOfOne("extra", "a\t0\n"))
	u.write("my input", "b\t2\na\t3\nb\t1\n")
	u.hadoop("fs -mkdir -p " + tmp + "/files/wd")
	for _, name := range []string{"wrapper.sh", "job.sh", "lib.zip", "my~input"} {
		u.hadoop("fs -put " + filepath.Join(u.dir, name) + " " + tmp + "/files/wd/" + name)
	}
	step := func(output, reducer string) (int, string) {
		return u.onPseudoTerminal(words(strings.ReplaceAll("hadoop jar any -files @/files/wd/job.sh#job.sh,@/files/wd/wrapper.sh#wrapper.sh -archives @/files/wd/lib.zip#lib.zip "+
			"-D mapreduce.partition.keypartitioner.options=-k1,1 -D stream.num.map.output.key.fields=2"+byKeyFields+" -cmdenv TZ=UTC -input @/files/wd/my~input -output @/"+output+
			" -mapper /bin/sh~-ex~wrapper.sh~sh~job.sh~--mapper -reducer /bin/sh~-ex~wrapper.sh~sh~job.sh~"+reducer, "@", tmp))...)
	}

	code, log := step("output", "--reducer")
	u.logged(log, `Submitted application application_\d+_\d{4}`, `Running job: job_\d+_\d{4}`, ` map 100% reduce 100%`,
		`Counters: \d+(\n\t.*)*\n\t\tMap input records=3(\n\t.*)*\n\tSteps\n\t\tmaps=1`, `Output directory: `+tmp+`/output`)
	u.equal(fmt.Sprint(code), "0")
	u.equal(withoutTimes(u.hadoop("fs -ls -R "+tmp+"/output")),
		"-rw-r--r--   3 mrjob supergroup          0 TIME "+tmp+"/output/_SUCCESS\n-rw-r--r--   3 mrjob supergroup         20 TIME "+tmp+"/output/part-00000\n")
	u.equal(u.hadoop("fs -cat "+tmp+"/output/part-00000"), "a\t0\t\na\t3\t\nb\t1\t\nb\t2\t\n")

	code, log = step("failed", "--broken")
	u.logged(log, `Task Id : attempt_\d+_\d{4}_r_000000_\d+, Status : FAILED\nError: (.*\n)*?.*ValueError`, `Counters: \d+`, `Job not successful!\nStreaming Command Failed!`)
	u.equal(fmt.Sprint(code), "1")
	probe := u.start(words("hadoop fs -ls " + tmp + "/failed/_logs")...)
	u.exits(probe, 1)
	u.equal(probe.stderr.String(), "ls: `"+tmp+"/failed/_logs': No such file or directory\n")

	u.hadoop("fs -rm -R -f -skipTrash " + tmp)
	u.fails(1, "", words("hadoop fs -test -e "+tmp)...)
}

// TestFetchingInsideTasks is what mrjob's mapper_raw does.
func TestFetchingInsideTasks(t *testing.T) {
	u, mesh := newMeshUser(t)
	asHadoopUser(u, "raw")
	u.write("data", "fetched\n")
	u.write("manifest", "hdfs:///user/raw/data\n")
	u.write("fetch.sh", mrnodePath+` hadoop fs -copyToLocal $(cut -f 2) copy && cat copy`)
	u.hadoop("fs -put data manifest .")
	// Should the tester have a mesh of their own, the tasks are not to find it.
	job := "hadoop streaming -files fetch.sh -input manifest -inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -mapper sh~fetch.sh -output out" +
		" -cmdenv XDG_DATA_HOME=" + u.dir + " -cmdenv XDG_CONFIG_HOME=" + u.dir + " -cmdenv MRNODE_PEER=" + mesh.Peers()[0]
	u.fails(1, "no token", words(job)...)
	u.ok(words(job + " -cmdenv MRNODE_TOKEN_FILE=" + mesh.TokenFile())...)
	u.equal(u.hadoop("fs -cat out/part-00000"), "fetched\t\n")
}

func TestHadoopJobInTheBackground(t *testing.T) {
	u := newHadoopMeshUser(t, "background")
	u.write("in", "a\n")
	id := u.hadoop("streaming -input file://" + u.dir + "/in -output out -mapper cat -background")
	u.ok("job", "wait", strings.TrimSpace(id))
	u.equal(u.hadoop("fs -cat out/*"), "a\t\n")
}

func TestHadoopJobInS3(t *testing.T) {
	s3 := newS3User(t)
	u := asHadoopUser(s3.user, "s3")
	s3.Put("in/a", "b\na\n")
	s3.Put("m.sh", "#!/bin/sh\ncat\n")
	job := strings.ReplaceAll("-files "+s3.URL("m.sh")+" -input "+s3.URL("in")+" -output "+s3.URL("out")+" -mapper m.sh", "s3://", "s3a://")
	u.fails(3, "fs.s3a.endpoint", words("hadoop streaming -D fs.s3a.endpoint=127.0.0.1:1 "+job)...)
	u.hadoop("streaming " + job)
	u.equal(s3.Read("out"), "a\t\nb\t\n")
}

func TestInterruptedHadoopJob(t *testing.T) {
	u := asHadoopUser(newUser(t), "interrupted")
	u.write("in", "a\n")
	job := u.start(words("hadoop streaming -fs local -input in -output out -mapper sleep~600")...)
	u.eventually("the job to start", func() bool { return strings.Contains(job.stderr.String(), "Running job") })
	u.check(job.Process.Signal(os.Interrupt))
	u.exits(job, 6, "interrupted")
	u.equal(u.list("."), "in")
}
