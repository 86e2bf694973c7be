package conf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, c *Conf, text string) error {
	path := filepath.Join(t.TempDir(), "job.xml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return c.Load(path)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	declared := func(encoding string) string {
		return `<?xml version="1.0" encoding="` + encoding + `"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<!-- site -->
<configuration>

  <property><name> mapred.job.name </name><value>café</value><description>why</description></property>
  <property name="mapreduce.job.reduces" value=" 3 "/>
</configuration>`
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16"))
	latin, _ := charmap.ISO8859_1.NewEncoder().String(declared("ISO-8859-1"))
	clean := declared("UTF-8")
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, latin} {
		c := New()
		if err := load(t, c, text); err != nil || c.Text("mapreduce.job.name", "") != "café" || c.Int("mapreduce.job.reduces", 0, 0, 9) != 3 {
			t.Errorf("%q: got %v, %v", text, c.All(), err)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for text, says := range map[string]string{
		"":                            "holds no <configuration>",
		"<configuration>\n<property>": "line 2",
		"<project/>":                  "<configuration>",
		"<configuration><property/></configuration>":                          "property 1 has no <name>",
		`<configuration><xi:include href="more.xml"/></configuration>`:        "<include> is not supported",
		"<configuration>" + strings.Repeat(" ", maxFile) + "</configuration>": "is larger than",
	} {
		if err := load(t, New(), text); err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), "job.xml") {
			t.Errorf("%.60q: %v", text, err)
		}
	}
}

func TestAFinalPropertyOutlastsLaterFiles(t *testing.T) {
	c := New()
	for _, value := range []string{"first", "second"} {
		if err := load(t, c, `<configuration><property name="a" value="`+value+`" final="true"/><property name="b" value="`+value+`"/></configuration>`); err != nil {
			t.Fatal(err)
		}
	}
	if c.Word("a") != "first" || c.Word("b") != "second" {
		t.Errorf("got %v", c.All())
	}
}

func TestReferences(t *testing.T) {
	t.Setenv("DAY", "monday")
	c := New()
	c.Set("mapreduce.job.name", "${env.DAY}-${env.UNSET_HERE:-none}")
	c.Set("a", "${mapred.job.name}/${unknown}")
	if got := c.Word("a"); got != "monday-none/${unknown}" || c.Err() != nil {
		t.Errorf("got %q, %v", got, c.Err())
	}
	c.Set("loop", strings.Repeat("${loop}", 100))
	if c.Word("loop"); c.Err() == nil || !strings.HasPrefix(c.Err().Error(), "loop=") {
		t.Errorf("a value that refers to itself: %v", c.Err())
	}
}
