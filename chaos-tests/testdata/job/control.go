package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/mrmesh/mrnode/mr"
)

const recordsPerSleep = 20

// alive is locked for as long as this process, or any that it starts, lives.
var alive *os.File

// control is how a test steers and watches an attempt, through files in a folder.
type control struct {
	job                 *mr.Job
	dir, node, mischief string
	pace                time.Duration
	started             bool
}

func newControl(job *mr.Job) *control {
	jobDir, _ := os.Getwd() // NODE/jobs/ID
	return &control{
		job: job, node: filepath.Base(filepath.Join(jobDir, "..", "..")),
		dir: mr.RequiredParam[string](job, "control"), mischief: mr.Param(job, "mischief", ""), pace: mr.Param(job, "pace", time.Duration(0)),
	}
}

func (c *control) exists(name string) bool {
	_, err := os.Stat(filepath.Join(c.dir, name))
	return err == nil
}

// pass is called for each record, with its ID in stage 0 and its key after that.
func (c *control) pass(stage, number int) error {
	if !c.started {
		c.started = true
		if err := c.start(); err != nil {
			return err
		}
	}
	c.job.Counter(fmt.Sprint("stage_", stage)).Add(1)
	if stage == 0 && number == 0 {
		if err := c.misbehave(); err != nil {
			return err
		}
	}
	// A busy machine is slow to wake a worker, so it sleeps seldom.
	if number%recordsPerSleep == 0 {
		time.Sleep(recordsPerSleep * c.pace)
	}
	if !c.gated(stage, number) {
		return nil
	}
	sign, err := c.lock(fmt.Sprint("held ", stage, number, " ", c.node, " ", os.Getpid()))
	for c.gated(stage, number) {
		time.Sleep(20 * time.Millisecond)
	}
	return errors.Join(err, sign.Close())
}

// start notes the time in the file "starts".
func (c *control) start() (err error) {
	if alive == nil {
		if alive, err = c.lock("alive " + c.node); err != nil {
			return err
		}
	}
	starts, err := os.OpenFile(filepath.Join(c.dir, "starts"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(starts, time.Now().UnixNano())
	return errors.Join(err, starts.Close())
}

func (c *control) lock(name string) (*os.File, error) {
	file, err := os.Create(filepath.Join(c.dir, name))
	if err != nil {
		return nil, err
	}
	return file, syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
}

// gated looks in the file "gates", whose lines are "STAGE FROM TO NODE", where * is any node.
func (c *control) gated(stage, number int) bool {
	gates, _ := os.ReadFile(filepath.Join(c.dir, "gates")) // no file, no gates
	for gate := range strings.Lines(string(gates)) {
		var at, from, to int
		var node string
		if _, err := fmt.Sscan(gate, &at, &from, &to, &node); err == nil && at == stage && from <= number && number <= to && (node == "*" || node == c.node) {
			return true
		}
	}
	return false
}

func (c *control) misbehave() error {
	switch c.mischief {
	case "fail":
		return errors.New("the job was told to fail")
	case "exit":
		os.Exit(7)
	case "hog":
		hoard := bytes.Repeat([]byte{1}, 256<<20)
		time.Sleep(time.Minute)
		return fmt.Errorf("nobody minded %d bytes", bytes.Count(hoard, []byte{1}))
	case "flood":
		_, err := os.Stderr.Write(bytes.Repeat([]byte("flood\n"), 2<<20))
		return err
	case "fork":
		sleeper := exec.Command("sh", "-c", "sleep 200 & wait")
		sleeper.Stdout, sleeper.Stderr, sleeper.ExtraFiles = os.Stdout, os.Stderr, []*os.File{alive}
		sleeper.SysProcAttr = &syscall.SysProcAttr{Setsid: runtime.GOOS == "linux"} // as a daemon would
		return sleeper.Start()
	case "environment":
		fmt.Println(os.Environ())
	}
	return nil
}
