package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var listedTime = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d`)

func withoutTimes(listing string) string { return listedTime.ReplaceAllString(listing, "TIME") }

// A transcript has commands after "$ ", each followed by its stdout, its stderr,
// and its exit code unless that is 0. HOME stands for the URI of the directory
// that relative paths start in, N for a file's copies, and LOCAL for the user's folder.
var hadoopTranscripts = map[string]string{
	"making": `
$ -mkdir d
$ -mkdir d x/y
mkdir: ‹d': File exists
mkdir: ‹HOME/x': No such file or directory
exit 1
$ -mkdir -p d d/e/f
$ -put LOCAL/a LOCAL/b LOCAL/big d
$ -copyFromLocal LOCAL/a LOCAL/gone d
copyFromLocal: ‹LOCAL/gone': No such file or directory
copyFromLocal: ‹d/a': File exists
exit 1
$ -put LOCAL/a x/y
put: ‹x/y': No such file or directory: ‹HOME/x/y'
exit 1
$ -put LOCAL/a LOCAL/b d/a
put: ‹d/a': Is not a directory
exit 1
$ -put -f LOCAL/b d/a
$ -put - d/in
$ -cat d/a d/in d/e
bb
from stdin
cat: ‹d/e': Is a directory
exit 1
$ -touchz d/z d/z d/b
touchz: ‹d/b': Not a zero-length file
exit 1
$ -ls -h d
Found 6 items
-rw-r--r--   N USER supergroup          3 TIME d/a
-rw-r--r--   N USER supergroup          3 TIME d/b
-rw-r--r--   N USER supergroup    120.6 K TIME d/big
drwxr-xr-x   - USER supergroup          0 TIME d/e
-rw-r--r--   N USER supergroup         11 TIME d/in
-rw-r--r--   N USER supergroup          0 TIME d/z
$ -ls -C -S -r d/[b-e]* d/gone*
d/b
d/big
d/e/f
ls: ‹d/gone*': No such file or directory
exit 1
$ -count d
           3            5             123473 d
$ -test -z d/z
$ -test -s d/z
exit 1
$ -test -d d/e
$ -test -f d/e
exit 1
$ -test -e gone
exit 1
$ -test d
-test: No test flag given
Usage: hadoop fs [generic options] -test [-d] [-e] [-f] [-s] [-z] <path>
exit 255
$ -cat -z d
-cat: Illegal option -z
Usage: hadoop fs [generic options] -cat [-ignoreCrc] <src> ...
exit 255
`,
	"copying": `
$ -put LOCAL/tree t
$ -put LOCAL/tree t
$ -put LOCAL/tree t
put: ‹t/tree/_x': File exists
put: ‹t/tree/sub/y.gz': File exists
put: ‹t/tree/w[1]': File exists
exit 1
$ -cp t/tree u
$ -lsr u
-rw-r--r--   N USER supergroup          2 TIME u/_x
drwxr-xr-x   - USER supergroup          0 TIME u/sub
-rw-r--r--   N USER supergroup SIZE TIME u/sub/y.gz
-rw-r--r--   N USER supergroup          2 TIME u/w[1]
lsr: DEPRECATED: Please use '-ls -R' instead.
$ -text u/sub/* u/w\[1] u/w?1?
y
w
w
$ -cat u/_x u/w* file://LOCAL/a u/_x u/_x
x
w
a
x
x
$ -get u LOCAL/back
$ -copyToLocal u/_x LOCAL/a
copyToLocal: ‹LOCAL/a': File exists
exit 1
$ -get -f u/_x LOCAL/a
$ -getmerge -nl u LOCAL/b
$ -cat file://LOCAL/back/_x file://LOCAL/a file://LOCAL/b
x
x
x

w

$ -getmerge u gone LOCAL/merged
getmerge: ‹gone': No such file or directory
exit 1
$ -test -e file://LOCAL/merged
exit 1
$ -getmerge u LOCAL/merged
$ -head file://LOCAL/merged
x
w
$ -cp u u/sub
cp: ‹u' to ‹u/sub/u': is a subdirectory of itself
exit 1
`,
	"moving and removing": `
$ -put LOCAL/tree t
$ -put LOCAL/a LOCAL/b t
$ -mv t/a t/b
mv: ‹t/b': File exists
exit 1
$ -mv t/a t/b gone
mv: ‹gone': No such file or directory
exit 1
$ -mv t/{a,b} t/sub
$ -mv t u
$ -rm u/sub u/w* gone
Deleted u/w[1]
rm: ‹u/sub': Is a directory
rm: ‹gone': No such file or directory
exit 1
$ -rmdir u/sub
rmdir: ‹u/sub': Directory is not empty
exit 1
$ -tail u/sub/b
bb
$ -rm -r -f u/sub gone
Deleted u/sub
$ -rm -skipTrash u/_x
Deleted u/_x
$ -rmdir u
$ -ls
`,
}

func TestHadoopFS(t *testing.T) {
	t.Parallel()
	for name, transcript := range hadoopTranscripts {
		name = strings.Fields(name)[0]
		t.Run(name+" on a mesh", func(t *testing.T) {
			replayTranscript(newHadoopMeshUser(t, name), transcript, "hdfs:///", "HOME", "hdfs:///user/"+name, "  N", "  3", "USER", name)
		})
		t.Run(name+" locally", func(t *testing.T) {
			u := asHadoopUser(newUser(t), name)
			replayTranscript(u, transcript, "file:///", "HOME", "file://"+u.dir, "  N", "  1", "USER", name)
		})
	}
}

func replayTranscript(u *user, transcript, defaultFS string, fillings ...string) {
	home, zipped := u.dir, gzipMember("y\n")
	u.dir = u.TempDir()
	for name, text := range map[string]string{
		"a": "a\n", "b": "bb\n", "big": strings.Repeat("x", 123456), "tree/_x": "x\n", "tree/w[1]": "w\n", "tree/sub/y.gz": zipped,
	} {
		u.write(name, text)
	}
	fillings = append(fillings, "LOCAL", u.dir, "‹", "`", "SIZE", fmt.Sprintf("%10d", len(zipped)))
	for _, step := range strings.Split(transcript, "$ ")[1:] {
		line, want, _ := strings.Cut(strings.NewReplacer(fillings...).Replace(step), "\n")
		cmd := exec.CommandContext(u.Context(), mrnodePath, words("hadoop fs -fs "+defaultFS+" "+line)...)
		var stdout, stderr strings.Builder
		cmd.Dir, cmd.Env = home, append(cmd.Environ(), u.env...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("from stdin\n"), &stdout, &stderr
		if cmd.Run() != nil {
			fmt.Fprintln(&stderr, "exit", cmd.ProcessState.ExitCode())
		}
		if got := withoutTimes(stdout.String()) + stderr.String(); got != want {
			u.Fatalf("$ %s\ngot:\n%swant:\n%s", line, got, want)
		}
	}
}

func TestHadoopCopiesOntoALinkToItsSource(t *testing.T) {
	u := asHadoopUser(newUser(t), "links")
	u.write("a", "a\n")
	u.write("b", "b\n")
	u.check(os.Symlink("a", filepath.Join(u.dir, "link")))
	u.hadoop("fs -fs local -cp -f a link")
	u.hadoop("fs -fs local -getmerge a b link")
	u.equal(u.read("a"), "a\nb\n")
	u.equal(u.hadoop("fs -fs local -getmerge b link /dev/stdout"), "b\na\nb\n")
}

func TestHadoopCopiesTheMarkerLast(t *testing.T) {
	u := asHadoopUser(newUser(t), "marker")
	u.write("out/_SUCCESS", "")
	slow := filepath.Join(u.dir, "out/part-00000")
	u.check(syscall.Mkfifo(slow, 0o600))
	copying := u.start(words("hadoop fs -fs local -cp out copy")...)
	var part *os.File
	u.eventually("the copy of the part", func() bool {
		part, _ = os.OpenFile(slow, os.O_WRONLY|syscall.O_NONBLOCK, 0) // it fails until there is a reader
		return part != nil
	})
	if names := u.list("copy"); strings.Contains(names, "_SUCCESS") {
		t.Errorf("half a copy holds %s", names)
	}
	u.check(part.Close())
	u.exits(copying, 0)
	u.equal(u.list("copy"), "_SUCCESS part-00000")
}

func TestHadoopDuCountsCopies(t *testing.T) {
	u := newHadoopMeshUser(t, "du")
	u.write("d/small", "12345")
	u.write("d/sub/large", strings.Repeat("x", 2048))
	u.hadoop("fs -D dfs.replication=2 -put d")
	u.equal(u.hadoop("fs -du d"), "5     10    d/small\n2048  4096  d/sub\n")
	u.equal(u.hadoop("fs -du -s -h hdfs://[::1]:8020/user/du/d/su?"), "2 K  4 K  hdfs://[::1]:8020/user/du/d/sub\n")
}
