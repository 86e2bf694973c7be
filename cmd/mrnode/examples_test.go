package main

import (
	"path/filepath"
	"testing"
)

func TestExamples(t *testing.T) {
	t.Parallel()
	programs := t.TempDir()
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	if err := build(programs, "../../examples/..."); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		args []string
		want string // with its lines sorted
	}{
		"index":    {[]string{"-i", "texts"}, "be\ta.txt b.txt\nnot\tb.txt\nor\tb.txt\nquick\ta.txt\nto\tb.txt\n"},
		"topwords": {[]string{"-i", "texts", "-p", "n=2"}, "2\tto\n3\tbe\n"},
		"visits":   {[]string{"-i", examples + "/visits/hits.txt"}, "ann\t2\nbob\t1\n"},
		"pagerank": {[]string{"-i", examples + "/pagerank/links.txt", "-p", "rounds=2"}, "a\t2083750\nb\t575000\nc\t1191250\nd\t150000\n"},
		"join": {
			[]string{"-i", "orders=" + examples + "/join/orders.csv", "-i", "customers=" + examples + "/join/customers.csv", "--reducers", "1"},
			"100,1250,Grace Hopper,US\n101,499,\"Lovelace, Ada\",GB\n102,9,300\n103,75,Grace Hopper,US\nID,Customer,Cents\nOrder,Cents,Name,Country\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(u *user) {
				u.write("texts/a.txt", "be quick\n")
				u.write("texts/b.txt", "to be or\nnot to be\n")
				u.ok(append([]string{"run", filepath.Join(programs, name), "-o", "out", "--split-size", "10"}, test.args...)...)
				u.equal(sortedLines(u.read("out/part-*")+u.read("out/*/part-*")), test.want)
			})
		})
	}
}
