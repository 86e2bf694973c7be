package catalog_test

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// model is the catalog written the obvious way: flat maps, searched in full.
// Each operation works on a copy, which is dropped if it reports false.
type model struct {
	files    map[string]catalog.File
	folders  map[string]bool
	holds    map[string][]catalog.File
	reserved map[string]bool
	leases   map[catalog.Lease]modelLease
	last     catalog.Lease
	copies   map[catalog.BlockID][]string
	// trash holds the removed items, oldest first.
	trash    []modelItem
	removals catalog.Removal
	kept     map[string]modelKept
}

type modelLease struct {
	job     bool
	renewed int64
	staged  []catalog.Put
}

func newModel() *model {
	return &model{
		files: map[string]catalog.File{}, folders: map[string]bool{"/": true}, holds: map[string][]catalog.File{},
		reserved: map[string]bool{}, leases: map[catalog.Lease]modelLease{}, copies: map[catalog.BlockID][]string{},
		kept: map[string]modelKept{},
	}
}

func (m *model) try(operation func(*model) bool) bool {
	next := model{
		maps.Clone(m.files), maps.Clone(m.folders), maps.Clone(m.holds), maps.Clone(m.reserved), maps.Clone(m.leases), m.last, maps.Clone(m.copies),
		slices.Clone(m.trash), m.removals, maps.Clone(m.kept),
	}
	if !operation(&next) {
		return false
	}
	used := next.usedBlocks()
	maps.DeleteFunc(next.copies, func(id catalog.BlockID, _ []string) bool { return !used[id] })
	*m = next
	return true
}

func (m *model) usedBlocks() map[catalog.BlockID]bool {
	used := map[catalog.BlockID]bool{}
	files := slices.AppendSeq(slices.Concat(slices.Collect(maps.Values(m.holds))...), maps.Values(m.files))
	for _, item := range m.trash {
		for _, entry := range item.entries {
			files = append(files, entry.File)
		}
	}
	for _, kept := range m.kept {
		files = append(files, kept.files...)
	}
	for _, file := range files {
		for _, extent := range file.Extents {
			used[extent.Block] = true
		}
	}
	return used
}

func under(p, dir string) bool { return strings.HasPrefix(p+"/", strings.TrimSuffix(dir, "/")+"/") }

func (m *model) exists(p string) bool {
	_, isFile := m.files[p]
	return isFile || m.folders[p]
}

func (m *model) below(dir string) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(m.files)), maps.Keys(m.folders))
	slices.Sort(all)
	return slices.DeleteFunc(all, func(p string) bool { return p == dir || !under(p, dir) })
}

func (m *model) erase(dir string) {
	for _, p := range append(m.below(dir), dir) {
		delete(m.files, p)
		delete(m.folders, p)
	}
}

func (m *model) fileAbove(p string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(m.files)), func(file string) bool { return under(p, file) })
}

func (m *model) mkdir(dir string) bool {
	for p := dir; p != "/"; p = path.Dir(p) {
		m.folders[p] = true
	}
	return !m.fileAbove(dir)
}

func (m *model) create(file catalog.File) bool {
	ok := !m.exists(file.Path) && m.mkdir(path.Dir(file.Path))
	m.files[file.Path] = file
	return ok
}

func (m *model) reservedAbove(p string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(m.reserved)), func(dir string) bool { return under(p, dir) })
}

func (m *model) reservedBelow(p string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(m.reserved)), func(dir string) bool { return under(dir, p) })
}

func (m *model) register(blocks []catalog.Block, files []catalog.File) bool {
	for _, block := range blocks {
		if _, listed := m.copies[block.ID]; !listed {
			if _, open := m.leases[block.ID.Lease]; !open {
				return false
			}
			m.copies[block.ID] = block.Nodes
		}
	}
	for _, file := range files {
		for _, extent := range file.Extents {
			if _, listed := m.copies[extent.Block]; !listed || extent.Offset+extent.Length > simBlockSize {
				return false
			}
		}
	}
	return true
}

func (m *model) openLease(l modelLease) bool {
	m.last++
	m.leases[m.last] = l
	return true
}

func (m *model) apply(cmd catalog.Command, now int64) bool {
	switch {
	case cmd.OpenLease != nil:
		return m.openLease(modelLease{renewed: now})
	case cmd.RenewLease != nil:
		l, open := m.leases[*cmd.RenewLease]
		l.renewed = now
		m.leases[*cmd.RenewLease] = l
		return open
	case cmd.CloseLease != nil:
		delete(m.leases, *cmd.CloseLease)
	case cmd.ExpireLeases != nil:
		maps.DeleteFunc(m.leases, func(_ catalog.Lease, l modelLease) bool { return !l.job && l.renewed+int64(catalog.LeaseTerm) < now })
	case cmd.Stage != nil:
		l, open := m.leases[cmd.Stage.Lease]
		if cmd.Stage.Part == len(l.staged) {
			l.staged = append(slices.Clone(l.staged), *cmd.Stage)
		}
		m.leases[cmd.Stage.Lease] = l
		return open && cmd.Stage.Part < len(l.staged)
	case cmd.Put != nil:
		return m.put(*cmd.Put, now)
	case cmd.Remove != nil:
		return m.remove(*cmd.Remove, now)
	case cmd.Keep != nil:
		return m.keep(*cmd.Keep, now)
	case cmd.Mkdir != nil:
		return !slices.ContainsFunc(cmd.Mkdir, func(dir string) bool { return !m.mkdir(dir) || m.reservedAbove(dir) })
	case cmd.Move != nil:
		return m.move(*cmd.Move, now)
	case cmd.EmptyTrash != nil:
		m.expire(now + 1)
	case cmd.Purge != nil:
		m.expire(now - int64(catalog.TrashTerm))
	case cmd.Copies != nil:
		m.changeCopies(*cmd.Copies)
	}
	return true
}

func (m *model) put(all catalog.Put, now int64) bool {
	l, open := m.leases[all.Lease]
	for _, part := range l.staged {
		all.Blocks, all.Files, all.Folders = slices.Concat(all.Blocks, part.Blocks), slices.Concat(all.Files, part.Files), slices.Concat(all.Folders, part.Folders)
	}
	ok := open && all.Part == len(l.staged) && m.register(all.Blocks, all.Files)
	var replaced []string
	for _, file := range all.Files {
		if _, isFile := m.files[file.Path]; isFile && all.Force {
			replaced = append(replaced, file.Path)
		}
	}
	m.toTrash(replaced, now)
	delete(m.kept, all.Resumes)
	for _, file := range all.Files {
		ok = ok && m.create(file) && !m.reservedAbove(file.Path) && !m.reservedBelow(file.Path)
	}
	for _, dir := range all.Folders {
		ok = ok && m.mkdir(dir) && !m.reservedAbove(dir)
	}
	delete(m.leases, all.Lease)
	return ok
}

func (m *model) remove(cmd catalog.Remove, now int64) bool {
	if slices.ContainsFunc(cmd.Paths, func(p string) bool { return !m.exists(p) || !cmd.Recursive && len(m.below(p)) > 0 }) {
		return false
	}
	if !cmd.SkipTrash {
		m.toTrash(cmd.Paths, now)
	}
	for _, p := range cmd.Paths {
		m.erase(p)
	}
	return true
}

func (m *model) changeCopies(cmd catalog.Copies) {
	for id, nodes := range m.copies {
		if gained := slices.Contains(cmd.Gained, id); gained || slices.Contains(cmd.Lost, id) {
			m.copies[id] = slices.DeleteFunc(slices.Clone(nodes), func(n string) bool { return n == cmd.Node })
			if gained {
				m.copies[id] = append(m.copies[id], cmd.Node)
			}
		}
	}
}

func (m *model) reserve(dir string, overwrite bool) bool {
	_, marked := m.files[dir+"/_SUCCESS"]
	foreign := slices.ContainsFunc(m.below(dir), func(p string) bool {
		return !m.folders[p] && p != dir+"/_SUCCESS" && !regexp.MustCompile("^"+regexp.QuoteMeta(dir)+"/([^/]*/)?part-[^/]*$").MatchString(p)
	})
	ok := !m.reservedAbove(dir) && !m.reservedBelow(dir) && !m.fileAbove(dir) && (!m.exists(dir) || overwrite && marked && !foreign)
	m.reserved[dir] = true
	return ok
}

func (m *model) publish(dir string, blocks []catalog.Block, files []catalog.File, now int64) bool {
	ok := m.reserved[dir] && m.register(blocks, files)
	delete(m.reserved, dir)
	m.toTrash([]string{dir}, now)
	for _, file := range append(slices.Clone(files), catalog.File{Path: "_SUCCESS"}) {
		file.Path = dir + "/" + file.Path
		ok = ok && m.create(file)
	}
	return ok
}
