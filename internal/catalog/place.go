package catalog

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
)

// Place returns the live nodes that are not draining, in the order in which they
// should get a copy of a block: a writer takes as many as it needs and passes
// over those that fail. Consecutive turns deal blocks round the nodes by their
// free space, and blocks that belong together share a turn. The node with the ID
// first, if it is alive, leads the list, and full nodes end it.
func Place(nodes []Node, turn uint64, first string) []Node {
	var leaders, open, full []Node
	for _, node := range nodes {
		switch {
		case node.Alive && node.ID == first:
			leaders = append(leaders, node)
		case node.stays() && node.fits(1):
			open = append(open, node)
		case node.stays():
			full = append(full, node)
		}
	}
	slices.SortFunc(open, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.ID, b.ID)) })
	if equallyFree(open) {
		open = rotate(alternateZones(open), turn)
	} else {
		drawByFreeSpace(open, turn)
	}
	return append(alternateZones(append(leaders, open...)), full...)
}

// equallyFree reports whether nodes are within a fifth of each other in free
// space, as far as is known. Dealing in turn then gives a job's maps equal shares.
func equallyFree(nodes []Node) bool {
	least, most := int64(math.MaxInt64), int64(0)
	for _, node := range nodes {
		if node.Capacity == 0 {
			return true
		}
		least, most = min(least, node.Free), max(most, node.Free)
	}
	return least >= most-most/5
}

func rotate(ring []Node, turn uint64) []Node {
	at := turn % uint64(max(len(ring), 1))
	return slices.Concat(ring[at:], ring[:at])
}

// drawByFreeSpace orders nodes by weighted rendezvous hashing: each comes first
// with a chance in proportion to its free space.
func drawByFreeSpace(nodes []Node, turn uint64) {
	lots := make(map[string]float64, len(nodes))
	for _, node := range nodes {
		hash := mix(mix(turn) + uint64(crc32.ChecksumIEEE([]byte(node.ID))))
		lots[node.ID] = -math.Log(float64(hash>>11+1)/(1<<53)) / float64(node.Free)
	}
	slices.SortStableFunc(nodes, func(a, b Node) int { return cmp.Compare(lots[a.ID], lots[b.ID]) })
}

// alternateZones moves each zone's first node ahead of any zone's second, and
// so on, and otherwise keeps the order.
func alternateZones(nodes []Node) []Node {
	var rounds [][]Node
	seen := map[string]int{}
	for _, node := range nodes {
		round := seen[node.Zone]
		seen[node.Zone]++
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], node)
	}
	return slices.Concat(rounds...)
}

// NodeIDs returns the IDs of nodes, in order.
func NodeIDs(nodes []Node) []string {
	ids := make([]string, len(nodes))
	for i, node := range nodes {
		ids[i] = node.ID
	}
	return ids
}
