package s3store

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/inputs"
)

// Find returns the objects that a job's input patterns name, by the rules of
// inputs.Find, with "/" between folders.
func (s *Store) Find(ctx context.Context, patterns, excludes []string) (_ []Object, passed string, _ error) {
	t, prefixes := newTree(), make([]string, len(patterns))
	for i, pattern := range patterns {
		prefixes[i] = pattern[:strings.IndexAny(pattern+"*", inputs.Wildcards)]
	}
	if err := s.addClaims(ctx, t, prefixes); err != nil {
		return nil, "", err
	}
	candidates := make([][]Object, len(patterns))
	err := Each(ctx, len(patterns), func(ctx context.Context, i int) (err error) {
		candidates[i], err = s.candidates(ctx, patterns[i])
		return err
	})
	if err != nil {
		return nil, "", err
	}
	spelled := make([]string, len(patterns))
	for i, pattern := range patterns {
		for _, object := range candidates[i] {
			t.add(object)
		}
		spelled[i] = fillGaps(pattern)
	}
	entries, passed, err := inputs.Find(t, spelled, excludes)
	if err != nil {
		return nil, "", wire.Errorf(wire.KindOf(err), "%s", unspell.Replace(err.Error()))
	}
	found := make([]Object, len(entries))
	for i, entry := range entries {
		found[i] = t.objects[entry.Path]
		if err := t.checkFinished(entry.Path); err != nil {
			return nil, "", err
		}
	}
	return found, unspell.Replace(passed), nil
}

// addClaims shows checkFinished the claims and markers in the two folders above
// each prefix, which the listing for one such as out/part- passes over.
func (s *Store) addClaims(ctx context.Context, t *tree, prefixes []string) error {
	above := map[string]bool{}
	for _, folder := range prefixes {
		for range 2 {
			folder = folder[:max(strings.LastIndexByte(folder, '/'), 0)]
			if _, key := splitURL(folder); key != "" && checkURL(folder) == nil {
				above[folder] = true
			}
		}
	}
	folders := slices.Collect(maps.Keys(above))
	found := make([][]string, len(folders))
	err := Each(ctx, len(folders), func(ctx context.Context, i int) error {
		for _, url := range []string{folders[i] + "/" + claimName, folders[i] + "/" + catalog.SuccessMarker} {
			// The credentials may well reach no further than the input.
			if info, err := s.stat(ctx, url); wire.KindOf(err) == wire.Unavailable {
				return err
			} else if info == nil {
				break
			}
			found[i] = append(found[i], url)
		}
		return nil
	})
	for _, url := range slices.Concat(found...) {
		t.add(Object{URL: url})
	}
	return err
}

// candidates lists all that a pattern might name, in one pass however many folders that takes in.
func (s *Store) candidates(ctx context.Context, pattern string) ([]Object, error) {
	if err := checkURL(pattern); err != nil {
		return nil, err
	}
	if wild := strings.IndexAny(pattern, inputs.Wildcards); wild >= 0 {
		return s.list(ctx, pattern[:wild])
	}
	return s.under(ctx, pattern)
}

// Under returns what a copy of url is to take: the object there, or else all in
// the folder of that name but jobs' claims. It refuses a job's unfinished output.
func (s *Store) Under(ctx context.Context, url string) ([]Object, error) {
	t := newTree()
	if err := s.addClaims(ctx, t, []string{url}); err != nil {
		return nil, err
	}
	all, err := s.under(ctx, url)
	if err != nil {
		return nil, err
	}
	var objects []Object
	for _, object := range all {
		if t.add(object); path.Base(object.URL) != claimName {
			objects = append(objects, object)
		}
	}
	if len(objects) > 0 {
		all = objects // a claim alone, further down, spoils nothing
	}
	for _, object := range all {
		if err := t.checkFinished(treePath(object.URL)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// under returns the object at url, if there is one, and otherwise all that are in the folder of that name.
func (s *Store) under(ctx context.Context, url string) ([]Object, error) {
	if err := checkURL(url); err != nil {
		return nil, err
	}
	var itself *minio.ObjectInfo
	var refusal error
	if _, key := splitURL(url); key != "" && !strings.HasSuffix(key, "/") {
		// Whoever may read only what is inside a folder is refused its name.
		if itself, refusal = s.stat(ctx, url); wire.KindOf(refusal) == wire.Unavailable {
			return nil, refusal
		}
	}
	// An empty object may only stand for a folder.
	if itself == nil || itself.Size == 0 {
		inside, err := s.list(ctx, strings.TrimSuffix(url, "/")+"/")
		if err != nil || len(inside) > 0 {
			return inside, err
		}
	}
	if itself == nil || itself.Size == 0 && strings.Contains(itself.ContentType, "directory") {
		return nil, refusal
	}
	return []Object{{URL: url, Size: itself.Size, ETag: itself.ETag}}, nil
}

// gap stands for the nameless folder between two slashes of a key, which a path cannot have.
const gap = "(no name)"

var unspell = strings.NewReplacer(gap, "", Scheme, Scheme, path.Clean(Scheme)+"/", Scheme)

func fillGaps(url string) string {
	rest := strings.TrimPrefix(url, Scheme)
	for strings.Contains(rest, "//") {
		rest = strings.ReplaceAll(rest, "//", "/"+gap+"/")
	}
	return Scheme + rest
}

// tree is an inputs.Tree of listed objects. Its paths are URLs as path.Clean leaves them.
type tree struct {
	objects map[string]Object
	folders map[string][]string
}

func newTree() *tree { return &tree{objects: map[string]Object{}, folders: map[string][]string{}} }

func treePath(url string) string {
	name := strings.Replace(fillGaps(url), "//", "/", 1)
	if strings.HasSuffix(name, "/") {
		name += gap
	}
	return name
}

func (t *tree) add(object Object) {
	name := treePath(object.URL)
	known := t.has(name)
	t.objects[name] = object
	for slash := strings.LastIndexByte(name, '/'); !known && slash >= 0; slash = strings.LastIndexByte(name, '/') {
		folder := name[:slash]
		known = t.has(folder)
		t.folders[folder], name = append(t.folders[folder], name[slash+1:]), folder
	}
}

func (t *tree) has(name string) bool {
	_, isObject := t.objects[name]
	return isObject || t.folders[name] != nil
}

func (t *tree) Stat(name string) (inputs.Info, error) {
	object, isFolder := t.objects[name], t.folders[name] != nil
	switch {
	case !t.has(name):
		return inputs.Info{}, fs.ErrNotExist
	case isFolder && object.Size > 0:
		return inputs.Info{}, wire.Errorf(wire.Invalid, "%s is both an object and a folder; name the object alone, or the folder with a final slash", object.URL)
	}
	return inputs.Info{Dir: isFolder, Size: object.Size}, nil
}

func (t *tree) ReadDir(name string) ([]string, error) { return slices.Clone(t.folders[name]), nil }

// checkFinished refuses a part of an output whose job is at work on it, or died at it.
func (t *tree) checkFinished(name string) error {
	for _, folder := range []string{path.Dir(name), path.Dir(path.Dir(name))} {
		if t.has(folder+"/"+claimName) && !t.has(folder+"/"+catalog.SuccessMarker) {
			return wire.Errorf(wire.Invalid, "%s is a job's unfinished output: it has no %s", unspell.Replace(folder), catalog.SuccessMarker)
		}
	}
	return nil
}
