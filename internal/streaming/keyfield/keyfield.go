// Package keyfield owns the choice of fields within a text key, as sort's -k
// options state it, and the partitions and the order that Hadoop derives from
// them.
package keyfield

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Spec is one -k option. Fields and characters count from 1, in bytes.
type Spec struct {
	Field, Char int
	// An EndField of 0 means the key's end, and an EndChar of 0 the field's end.
	EndField, EndChar int
	Numeric, Reverse  bool
}

// Fields selects parts of keys. Separator must not be empty.
type Fields struct {
	Separator string
	Specs     []Spec
}

var specSyntax = regexp.MustCompile(`^(\d{1,9})(?:\.(\d{1,9}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)

// Parse reads options such as "-k1,1 -k2,2nr". A bare -n, -r or -nr applies to
// the specs that have no letter of their own or, without specs, to the whole key.
func Parse(options string) ([]Spec, error) {
	if options == "" {
		return nil, nil
	}
	var specs []Spec
	whole := Spec{Field: 1, Char: 1}
	for words := strings.Fields(options); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-n" || word == "-r" || word == "-nr" {
			whole.addLetters(word)
			continue
		}
		if word == "-k" && len(words) > 1 {
			words = words[1:]
			word += words[0]
		}
		spec, err := parseSpec(word)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	if len(specs) == 0 {
		return []Spec{whole}, nil
	}
	for i, spec := range specs {
		if !spec.Numeric && !spec.Reverse {
			specs[i].Numeric, specs[i].Reverse = whole.Numeric, whole.Reverse
		}
	}
	return specs, nil
}

func parseSpec(word string) (Spec, error) {
	positions, ok := strings.CutPrefix(word, "-k")
	m := specSyntax.FindStringSubmatch(positions)
	if !ok || m == nil {
		return Spec{}, fmt.Errorf("%q is not -n, -r, -nr or -kFIELD[.CHAR][nr][,FIELD[.CHAR][nr]]", word)
	}
	spec := Spec{Field: numberOr(m[1], 1), Char: numberOr(m[2], 1), EndField: numberOr(m[4], 0), EndChar: numberOr(m[5], 0)}
	if spec.Field == 0 || spec.Char == 0 {
		return Spec{}, fmt.Errorf("%q starts at 0, but fields and characters count from 1", word)
	}
	spec.addLetters(m[3] + m[6])
	return spec, nil
}

func numberOr(digits string, absent int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return absent
}

func (s *Spec) addLetters(letters string) {
	s.Numeric = s.Numeric || strings.Contains(letters, "n")
	s.Reverse = s.Reverse || strings.Contains(letters, "r")
}

// cut returns the bytes of key that spec selects, or false if they would start
// at or after its end. A character position may lie beyond its field.
func (f *Fields) cut(key string, spec *Spec) (string, bool) {
	field := f.skip(key, 0, spec.Field-1)
	start := field + spec.Char - 1
	if start >= len(key) {
		return "", false
	}
	if spec.EndField == 0 {
		return key[start:], true
	}
	var end int
	if spec.EndField >= spec.Field {
		end = f.skip(key, field, spec.EndField-spec.Field)
	} else {
		end = f.skip(key, 0, spec.EndField-1)
	}
	if spec.EndChar > 0 {
		end = min(end+spec.EndChar, len(key))
	} else if n := strings.Index(key[end:], f.Separator); n >= 0 {
		end += n
	} else {
		end = len(key)
	}
	return key[start:max(start, end)], true
}

// skip returns where the field starts that is n after the one at from, or the
// key's length.
func (f *Fields) skip(key string, from, n int) int {
	for range n {
		i := strings.Index(key[from:], f.Separator)
		if i < 0 {
			return len(key)
		}
		from += i + len(f.Separator)
	}
	return from
}
