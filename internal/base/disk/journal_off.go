//go:build !faults

package disk

func record(change, string, string) {}
