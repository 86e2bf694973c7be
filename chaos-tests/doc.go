// Package chaostests owns the tests that break real node processes while a job
// runs, and compare its answer with a sequential reference.
//
// The short set, the long set, one seeded run again, and the measurements:
//
//	go test ./chaos-tests
//	go test ./chaos-tests -v -long -timeout 60m
//	go test ./chaos-tests -v -run Seeded -runs 1 -seed 17
//	go test ./chaos-tests -v -run Measure -measure -timeout 60m
package chaostests
