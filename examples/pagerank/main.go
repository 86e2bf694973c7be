// Pagerank ranks pages by their links, from lines of a page, a tab and the pages
// that it links to. Ranks are in millionths, which add up exactly in any order.
// A page without links passes its rank to nobody.
//
//	mrnode run ./examples/pagerank -i examples/pagerank/links.txt -p rounds=10
package main

import "github.com/mrmesh/mrnode/mr"

func main() { mr.Main("pagerank", pageRank) }

const (
	one = 1_000_000
	// A reader follows a link so many times in a hundred, and otherwise starts anew.
	follows = 85
	fresh   = one * (100 - follows) / 100
)

func pageRank(job *mr.Job) {
	links := mr.KeyValues(job, "\t")
	ranks := mr.Map(links, func(page, _ string, out mr.Out[string, int]) error {
		out.Emit(page, one)
		return nil
	})
	for range mr.Param(job, "rounds", 10) {
		ranks = mr.Map(mr.Join(links, ranks), share).Fold(mr.Sum)
	}
	ranks.Sorted().Save()
}

func share(page string, p mr.Pair[string, int], out mr.Out[string, int]) error {
	out.Emit(page, fresh)
	targets := 0
	for range mr.Words(p.Left) {
		targets++
	}
	for target := range mr.Words(p.Left) {
		out.Emit(target, p.Right*follows/100/targets)
	}
	return nil
}
