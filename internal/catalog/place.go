package catalog

import (
	"cmp"
	"slices"
)

// Place returns all the live nodes, in the order in which they should get a
// copy of a block: a writer takes as many as it needs and passes over those
// that fail. Consecutive turns deal blocks evenly round the nodes, and blocks
// that belong together share a turn. The node with the ID first, if it is
// alive, leads the list.
func Place(nodes []Node, turn uint64, first string) []Node {
	ring := liveRing(nodes)
	return spread(ring, turn, func(n Node) bool { return n.ID == first })
}

// liveRing returns the live nodes in a fixed order in which zones alternate.
func liveRing(nodes []Node) []Node {
	ring := slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return !n.Alive })
	slices.SortFunc(ring, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.ID, b.ID)) })
	return alternateZones(ring)
}

// spread starts with the nodes that lead, and goes round the ring from turn,
// always on to a zone that has the fewest copies so far.
func spread(ring []Node, turn uint64, leads func(Node) bool) []Node {
	var leaders, others []Node
	for i := range ring {
		if node := ring[(turn%uint64(len(ring))+uint64(i))%uint64(len(ring))]; leads(node) {
			leaders = append(leaders, node)
		} else {
			others = append(others, node)
		}
	}
	rest := slices.DeleteFunc(alternateZones(slices.Concat(leaders, others)), leads)
	return append(leaders, rest...)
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
