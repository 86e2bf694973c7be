package conf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile bounds a file of properties. Hadoop's own defaults take under 200 KiB.
const maxFile = 16 << 20

type xmlConfiguration struct {
	XMLName    xml.Name `xml:"configuration"`
	Properties []struct {
		Name      string `xml:"name"`
		Value     string `xml:"value"`
		Final     string `xml:"final"`
		NameAttr  string `xml:"name,attr"`
		ValueAttr string `xml:"value,attr"`
		FinalAttr string `xml:"final,attr"`
	} `xml:"property"`
	Others []struct{ XMLName xml.Name } `xml:",any"`
}

// LoadSite reads core-site.xml and mapred-site.xml, those of them that dir has.
func (c *Conf) LoadSite(dir string) error {
	for _, name := range []string{"core-site.xml", "mapred-site.xml"} {
		if err := c.Load(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for key, p := range c.properties {
		p.secret = secretName.MatchString(key)
		c.properties[key] = p
	}
	return nil
}

var secretName = regexp.MustCompile(`(?i)secret|password|credential|token|(access|account|encryption)\.key`)

// Load reads a file of properties.
func (c *Conf) Load(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	limited := &io.LimitedReader{R: file, N: maxFile}
	decoder := xml.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = decodeCharset
	var parsed xmlConfiguration
	switch err := decoder.Decode(&parsed); {
	case err != nil && limited.N == 0:
		return fmt.Errorf("%s is larger than %d bytes", path, maxFile)
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s holds no <configuration>", path)
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case len(parsed.Others) > 0:
		return fmt.Errorf("%s: <%s> is not supported, only <property>", path, parsed.Others[0].XMLName.Local)
	}
	for i, p := range parsed.Properties {
		name, value := strings.TrimSpace(p.Name+p.NameAttr), p.Value+p.ValueAttr
		if name == "" {
			return fmt.Errorf("%s: property %d has no <name>", path, i+1)
		}
		if key := newName(name); value != "" && !c.properties[key].final {
			c.properties[key] = property{spelled: name, value: value, final: strings.TrimSpace(p.Final+p.FinalAttr) == "true"}
		}
	}
	return nil
}

func decodeCharset(label string, r io.Reader) (io.Reader, error) {
	switch strings.ToLower(label) {
	case "utf-16", "us-ascii": // the first has been decoded by its mark
		return r, nil
	case "iso-8859-1":
		return charmap.ISO8859_1.NewDecoder().Reader(r), nil
	}
	return nil, errors.New("save the file as UTF-8")
}
