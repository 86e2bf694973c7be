// Package oracle has only tests. They put seeded questions to Hadoop's own
// classes, through testdata/Oracle.java, and compare mrnode's answers.
//
// The answers for one seed are recorded, so that much is checked anywhere. With
// java on PATH and the jars that "bench/rivals/install.sh spark" fetches, a new
// seed is tried too: -seed repeats one, and -record rewrites the recording.
package oracle
