package oracle

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	recording    = "testdata/answers.gz"
	recordedSeed = 1
	recordedEach = 300
)

var (
	record = flag.Bool("record", false, "rewrite "+recording)
	seed   = flag.Uint64("seed", recordedSeed+1, "the seed of the questions for Hadoop's jars")
	each   = flag.Int("each", 60, "how many questions of each kind to put to the jars")
)

// question is something to ask Hadoop, and a check of mrnode against the answer.
type question struct {
	words []string
	check func(answer []string) error
}

// expects is for a question to which mrnode must give the very same answer.
func expects(ours []string, words ...string) question {
	return question{words, func(answer []string) error {
		if !slices.Equal(ours, answer) {
			return fmt.Errorf("Hadoop says %q, and mrnode %q", answer, ours)
		}
		return nil
	}}
}

func questions(t *testing.T, seed uint64, each int, folder string) (all []question) {
	rng, tree := rand.New(rand.NewPCG(seed, 0)), plantTree(t, folder)
	for range each {
		all = append(all, partitionQuestion(t, rng), compareQuestion(t, rng), aggregateQuestion(rng), linesQuestion(t, rng), inputsQuestion(t, rng, tree))
	}
	return append(all, renameQuestions()...)
}

func encode(questions []question) []byte {
	var text []byte
	for _, q := range questions {
		for _, word := range q.words {
			text = append(hex.AppendEncode(text, []byte(word)), ' ')
		}
		text = append(text, '\n')
	}
	return text
}

func compare(t *testing.T, questions []question, answers []byte) {
	lines := slices.Collect(strings.Lines(string(answers)))
	if len(lines) != len(questions) {
		t.Fatalf("%d answers to %d questions", len(lines), len(questions))
	}
	wrong := map[string]int{}
	for i, q := range questions {
		answer := strings.Split(lines[i], " ")
		answer = answer[:len(answer)-1]
		for j, item := range answer {
			text, err := hex.DecodeString(item)
			must(t, err)
			answer[j] = string(text)
		}
		if err := q.check(answer); err != nil {
			if wrong[q.words[0]]++; wrong[q.words[0]] <= 5 {
				t.Errorf("%q: %v", q.words, err)
			}
		}
	}
}

// askHadoop skips the test without java or the jars.
func askHadoop(t *testing.T, questions []question, folder string) []byte {
	home, _ := os.UserHomeDir()
	rivals := cmp.Or(os.Getenv("MRNODE_RIVALS"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), home+"/.cache"), "mrnode-peers"))
	var jars []string
	for _, pattern := range []string{"hadoop-client-*.jar", "slf4j-api-*.jar", "jcl-over-slf4j-*.jar"} {
		found, _ := filepath.Glob(filepath.Join(rivals, "spark/pyspark/jars", pattern))
		jars = append(jars, found...)
	}
	if _, err := exec.LookPath("javac"); err != nil || len(jars) == 0 {
		t.Skip("needs a JDK, and the jars of: bench/rivals/install.sh spark")
	}
	classes := t.TempDir()
	classPath := strings.Join(append(jars, classes), ":")
	// The path and classfile checks would report on the jars.
	javac := exec.CommandContext(t.Context(), "javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-Xlint:all,-path,-classfile", "-Werror",
		"-cp", classPath, "-d", classes, "testdata/Oracle.java")
	if said, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	java := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath, "Oracle", folder)
	var stderr bytes.Buffer
	java.Stdin, java.Stderr, java.Env = bytes.NewReader(encode(questions)), &stderr, append(os.Environ(), "LC_ALL=C.UTF-8")
	answers, err := java.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return answers
}

func TestAgainstRecordedAnswers(t *testing.T) {
	folder := t.TempDir()
	asked := questions(t, recordedSeed, recordedEach, folder)
	digest := fmt.Sprintf("%x", sha256.Sum256(encode(asked)))
	if *record {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		w.Comment = digest
		_, err := w.Write(askHadoop(t, asked, folder))
		must(t, cmp.Or(err, w.Close()))
		must(t, os.WriteFile(recording, packed.Bytes(), 0o666))
	}
	packed, err := os.ReadFile(recording)
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	if r.Comment != digest {
		t.Fatal("the questions have changed; run this test with -record")
	}
	answers, err := io.ReadAll(r)
	must(t, err)
	compare(t, asked, answers)
}

func TestAgainstHadoopsJars(t *testing.T) {
	folder := t.TempDir()
	asked := questions(t, *seed, *each, folder)
	compare(t, asked, askHadoop(t, asked, folder))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pick(rng *rand.Rand, choices ...string) string { return choices[rng.IntN(len(choices))] }

// some joins up to most random pieces.
func some(rng *rand.Rand, most int, pieces ...string) (text string) {
	for range rng.IntN(most + 1) {
		text += pick(rng, pieces...)
	}
	return text
}
