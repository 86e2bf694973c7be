// Package conf owns Hadoop's configuration: properties under their old and new
// names, the XML files that hold them, and the generic options that set them.
package conf

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The limits of ${name} in a value: how deep they nest, and how long it gets.
const (
	maxNesting = 20
	maxValue   = 1 << 20
)

// Conf is a set of properties. Its getters take new names. A value that is not
// of the kind asked for gives the default, and Err reports it afterwards.
type Conf struct {
	properties map[string]property
	err        error
}

type property struct {
	spelled, value string
	final          bool // a later file may not change it
	secret         bool // it is the site's, and no business of a job
}

// New returns an empty configuration.
func New() *Conf { return &Conf{properties: map[string]property{}} }

// Set sets a property by either of its names.
func (c *Conf) Set(key, value string) {
	key = strings.TrimSpace(key)
	c.properties[newName(key)] = property{spelled: key, value: value}
}

// SetBy sets a property for an option, whose name then stands for it in errors.
func (c *Conf) SetBy(option, key, value string) {
	c.properties[key] = property{spelled: option, value: value}
}

// Define sets a property from KEY=VALUE.
func (c *Conf) Define(assignment string) error {
	key, value, ok := strings.Cut(assignment, "=")
	if !ok || strings.TrimSpace(key) == "" {
		return fmt.Errorf("%q is not KEY=VALUE", assignment)
	}
	c.Set(key, value)
	return nil
}

// Has reports whether a property is set.
func (c *Conf) Has(key string) bool {
	_, ok := c.properties[key]
	return ok
}

// Err returns the first of the faults that getters and Refuse have met.
func (c *Conf) Err() error { return c.err }

// Refuse records what is wrong with a property, under the name that the user gave it.
func (c *Conf) Refuse(key, why string) {
	if p := c.properties[key]; c.err == nil {
		c.err = fmt.Errorf("%s=%.200s: %s", cmp.Or(p.spelled, key), p.value, why)
	}
}

var reference = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// Text returns a value in which each ${key} and ${env.NAME} that is set has been replaced.
func (c *Conf) Text(key, absent string) string {
	p, ok := c.properties[key]
	if !ok {
		return absent
	}
	for range maxNesting {
		size := len(p.value)
		expanded := reference.ReplaceAllStringFunc(p.value, func(ref string) string {
			value := c.lookUp(ref)
			if size += len(value); size > maxValue {
				return ""
			}
			return value
		})
		if expanded == p.value {
			return expanded
		} else if size > maxValue {
			break
		}
		p.value = expanded
	}
	c.Refuse(key, fmt.Sprintf("its ${...} nest more than %d deep, or give more than %d bytes", maxNesting, maxValue))
	return absent
}

func (c *Conf) lookUp(ref string) string {
	key := ref[len("${") : len(ref)-1]
	if name, isEnv := strings.CutPrefix(key, "env."); isEnv {
		name, fallback, hasFallback := strings.Cut(name, ":-")
		if value, ok := os.LookupEnv(name); hasFallback {
			return cmp.Or(value, fallback)
		} else if ok {
			return value
		}
	}
	if p, ok := c.properties[newName(key)]; ok {
		return p.value
	}
	return ref
}

// Word returns a value without the space around it, or "".
func (c *Conf) Word(key string) string { return strings.TrimSpace(c.Text(key, "")) }

// Int returns a whole number that is within bounds.
func (c *Conf) Int(key string, absent, least, most int64) int64 {
	word := c.Word(key)
	if word == "" {
		return absent
	}
	base := 10
	if strings.HasPrefix(strings.ToLower(word), "0x") {
		word, base = word[2:], 16
	}
	n, err := strconv.ParseInt(word, base, 64)
	if err != nil || n < least || n > most {
		c.Refuse(key, fmt.Sprintf("want a whole number from %d to %d", least, most))
		return absent
	}
	return n
}

// Size returns a number of bytes, which may end with k, m, g or t, or else 0.
func (c *Conf) Size(key string) int64 {
	word, shift := strings.ToLower(cmp.Or(c.Word(key), "0")), 0
	if at := strings.IndexByte("kmgt", word[len(word)-1]); at >= 0 {
		word, shift = word[:len(word)-1], 10*(at+1)
	}
	n, err := strconv.ParseInt(word, 10, 64-shift)
	if err != nil || n < 0 {
		c.Refuse(key, "want a number of bytes, such as 134217728 or 128m")
		return 0
	}
	return n << shift
}

// List returns the items of a value that has commas between them.
func (c *Conf) List(key string) []string {
	return strings.FieldsFunc(c.Word(key), func(r rune) bool { return r == ',' })
}

// Bool returns true or false, written in any case.
func (c *Conf) Bool(key string, absent bool) bool {
	word := strings.ToLower(c.Word(key))
	if word == "true" || word == "false" {
		return word == "true"
	}
	if word != "" {
		c.Refuse(key, "want true or false")
	}
	return absent
}

// All returns every property but the secrets of the site and of file systems, under both names if it has two.
func (c *Conf) All() map[string]string {
	all := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(c.properties)) {
		// A file system's keys are for Hadoop's own clients, so no command needs them.
		if !c.properties[key].secret && (!strings.HasPrefix(key, "fs.") || !secretName.MatchString(key)) {
			all[key] = c.Text(key, "")
		}
	}
	for old, key := range NewNames {
		if value, ok := all[key]; ok {
			all[old] = value
		}
	}
	return all
}
