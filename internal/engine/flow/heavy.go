package flow

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/plan"
)

// heavyKeys keeps the keys with the most records, of those that have several.
type heavyKeys struct {
	keys []heavyKey // heaviest first
	// floor is what a key must exceed to be among them.
	floor int64
}

type heavyKey struct {
	encoded []byte
	records int64
}

func newHeavyKeys() *heavyKeys { return &heavyKeys{floor: 1} }

// weigh takes each key once.
func (h *heavyKeys) weigh(encoded []byte, records int64) {
	if records > h.floor {
		h.insert(encoded, records)
	}
}

func (h *heavyKeys) insert(encoded []byte, records int64) {
	at := 0
	for at < len(h.keys) && h.keys[at].records >= records {
		at++
	}
	h.keys = slices.Insert(h.keys, at, heavyKey{bytes.Clone(encoded), records})
	if len(h.keys) >= plan.MaxHeavyKeys {
		h.keys = h.keys[:plan.MaxHeavyKeys]
		h.floor = h.keys[plan.MaxHeavyKeys-1].records
	}
}

// heaviest returns the keys as text, with tabs between their fields.
func (p Pairs[K, V]) heaviest(h *heavyKeys) (list []plan.HeavyKey) {
	const ellipsis = "..."
	for _, heavy := range h.keys {
		var key K
		p.keys.DecodeKey(&key, heavy.encoded)
		text := strings.ToValidUTF8(strings.TrimSuffix(string(p.keys.AppendText(nil, &key)), "\t"), "\uFFFD")
		if len(text) > plan.MaxHeavyKey {
			text = strings.ToValidUTF8(text[:plan.MaxHeavyKey-len(ellipsis)], "") + ellipsis
		}
		list = append(list, plan.HeavyKey{Key: text, Records: heavy.records})
	}
	return list
}
