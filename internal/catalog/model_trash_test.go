package catalog_test

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// modelItem is a removed file or folder, which comes first, and all below it.
type modelItem struct {
	id      catalog.Removal
	removed int64
	entries []catalog.Entry
}

type modelKept struct {
	lease   catalog.Lease
	touched int64
	files   []catalog.File
}

// cut erases p, and returns it with all that lay below.
func (m *model) cut(p string) (entries []catalog.Entry) {
	if !m.exists(p) {
		return nil
	}
	for _, name := range append([]string{p}, m.below(p)...) {
		entry := catalog.Entry{File: m.files[name], Folder: m.folders[name]}
		entry.Path = name
		entries = append(entries, entry)
	}
	m.erase(p)
	return entries
}

func (m *model) toTrash(paths []string, now int64) {
	id := m.removals + 1
	for _, p := range paths {
		if entries := m.cut(p); entries != nil {
			m.trash, m.removals = append(m.trash, modelItem{id, now, entries}), id
		}
	}
}

// cutTrashed takes p from the innermost item of a removal that lay at or above it.
func (m *model) cutTrashed(id catalog.Removal, p string) (entries []catalog.Entry) {
	at := slices.IndexFunc(m.trash, func(item modelItem) bool { return item.id == id && under(p, item.entries[0].Path) })
	if at < 0 {
		return nil
	}
	var left []catalog.Entry
	for _, entry := range m.trash[at].entries {
		if under(entry.Path, p) {
			entries = append(entries, entry)
		} else {
			left = append(left, entry)
		}
	}
	if m.trash[at].entries = left; left == nil {
		m.trash = slices.Delete(m.trash, at, at+1)
	}
	return entries
}

func (m *model) move(cmd catalog.Move, now int64) bool {
	var targets []string
	for i, a := range cmd.Steps {
		for j, b := range cmd.Steps {
			if i != j && (under(a.To, b.To) || a.Trash == b.Trash && under(a.From, b.From)) || b.Trash == 0 && (under(a.To, b.From) || under(b.From, a.To)) {
				return false
			}
		}
		if m.exists(a.To) && !cmd.Force || m.reservedAbove(a.To) || m.reservedBelow(a.To) || m.fileAbove(path.Dir(a.To)) {
			return false
		}
		targets = append(targets, a.To)
	}
	moved := make([][]catalog.Entry, len(cmd.Steps))
	for i, step := range cmd.Steps {
		if step.Trash == 0 {
			moved[i] = m.cut(step.From)
		} else {
			moved[i] = m.cutTrashed(step.Trash, step.From)
		}
		if moved[i] == nil {
			return false
		}
	}
	m.toTrash(targets, now)
	for i, step := range cmd.Steps {
		for _, entry := range moved[i] {
			if entry.Path = step.To + strings.TrimPrefix(entry.Path, step.From); entry.Folder {
				m.mkdir(entry.Path)
			} else {
				m.create(entry.File)
			}
		}
	}
	return true
}

func (m *model) keep(cmd catalog.Keep, now int64) bool {
	_, ok := m.leases[cmd.Lease]
	kept := modelKept{cmd.Lease, now, slices.Clone(m.kept[cmd.Key].files)}
	for _, k := range cmd.Blocks {
		kept.files = append(kept.files, catalog.File{Extents: []catalog.Extent{{Block: k.Block.ID}}})
		ok = ok && m.register([]catalog.Block{k.Block}, nil)
	}
	m.kept[cmd.Key] = kept
	return ok
}

func (m *model) expire(before int64) {
	m.trash = slices.DeleteFunc(m.trash, func(item modelItem) bool { return item.removed < before })
	maps.DeleteFunc(m.kept, func(_ string, kept modelKept) bool {
		_, open := m.leases[kept.lease]
		return kept.touched < before && !open
	})
}
