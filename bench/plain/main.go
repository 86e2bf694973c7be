// Plain does a core workload with no engine: on one thread, in memory, with the
// standard library. It trusts its input, and does not sync its output.
//
//	plain WORKLOAD INPUT OUTPUT
package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"iter"
	"log"
	"os"
	"runtime"
	"slices"
	"strconv"
)

type lines = iter.Seq[[]byte]

var (
	jobs = map[string]func(lines, *bufio.Writer){
		"maxtemp": maxTemp, "tiny": maxTemp, "wordcount": wordCount, "sort": sortLines, "aggregate": aggregate, "invert": invert,
	}
	comma = []byte(",")
)

func main() {
	runtime.GOMAXPROCS(1)
	if len(os.Args) != 4 || jobs[os.Args[1]] == nil {
		log.Fatal("usage: plain WORKLOAD INPUT OUTPUT")
	}
	input, inErr := os.Open(os.Args[2])
	output, outErr := os.Create(os.Args[3])
	check(errors.Join(inErr, outErr))
	scanner, out := bufio.NewScanner(input), bufio.NewWriterSize(output, 256<<10)
	scanner.Buffer(make([]byte, 256<<10), 0)
	jobs[os.Args[1]](func(yield func([]byte) bool) {
		for scanner.Scan() {
			if !yield(scanner.Bytes()) {
				return
			}
		}
	}, out)
	check(errors.Join(scanner.Err(), out.Flush(), output.Close()))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func number(digits []byte) int {
	n, err := strconv.Atoi(string(digits))
	check(err)
	return n
}

// table holds pointers, so that only a new key is copied.
type table map[string]*int

func (t table) at(key []byte, first int) *int {
	value := t[string(key)]
	if value == nil {
		value = new(first)
		t[string(key)] = value
	}
	return value
}

func (t table) print(out *bufio.Writer) {
	for key, value := range t {
		fmt.Fprintf(out, "%s\t%d\n", key, *value)
	}
}

func maxTemp(in lines, out *bufio.Writer) {
	maxima := table{}
	for line := range in {
		degrees := number(line[25:30])
		highest := maxima.at(line[15:19], degrees)
		*highest = max(*highest, degrees)
	}
	maxima.print(out)
}

func wordCount(in lines, out *bufio.Writer) {
	counts := table{}
	for line := range in {
		for word := range bytes.FieldsSeq(line) {
			*counts.at(word, 0)++
		}
	}
	counts.print(out)
}

func sortLines(in lines, out *bufio.Writer) {
	var all []string
	for line := range in {
		all = append(all, string(line))
	}
	slices.Sort(all)
	for _, line := range all {
		_, _ = out.WriteString(line) // an error sticks
		_ = out.WriteByte('\n')
	}
}

func parseVisit(line []byte) (address, url, cents []byte) {
	address, line, _ = bytes.Cut(line, comma)
	url, line, _ = bytes.Cut(line, comma)
	_, line, _ = bytes.Cut(line, comma)
	cents, _, _ = bytes.Cut(line, comma)
	return address, url, cents
}

func aggregate(in lines, out *bufio.Writer) {
	revenue := table{}
	for line := range in {
		address, _, cents := parseVisit(line)
		*revenue.at(address, 0) += number(cents)
	}
	revenue.print(out)
}

func invert(in lines, out *bufio.Writer) {
	visitors, seen := table{}, map[string]bool{}
	for line := range in {
		address, url, _ := parseVisit(line)
		if pair := line[:len(address)+1+len(url)]; !seen[string(pair)] {
			seen[string(pair)] = true
			*visitors.at(url, 0)++
		}
	}
	visitors.print(out)
}
