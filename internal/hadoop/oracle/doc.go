// Package oracle has only tests. They put seeded questions to Hadoop's own
// classes, through testdata/Oracle.java, and compare mrnode's answers.
//
// The answers for one seed are recorded, so that much is checked anywhere. With
// java on PATH and the jars that "bench/rivals/install.sh spark" fetches, another
// seed is tried too: -seed and -each choose it, and -record rewrites the recording.
package oracle
