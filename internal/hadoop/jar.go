package hadoop

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// maxManifest is how much of a manifest is read. Its main section comes first.
const maxManifest = 1 << 20

const noJava = "mrnode runs no Java, only Hadoop Streaming's command line"

// streamingArgs takes the jar's name off the arguments of "hadoop jar". The jar
// need not exist, but one that would start another program is refused.
func streamingArgs(args []string) ([]string, error) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return nil, errors.New("usage: hadoop jar ANY.jar [generic options] [streaming options]")
	}
	jar, args := args[0], args[1:]
	if len(args) > 0 && isStreamingClass(args[0]) {
		return args[1:], nil
	}
	if class := mainClass(jar); class != "" && !isStreamingClass(class) {
		return nil, fmt.Errorf("cannot run %s, the main class of %s: %s", class, jar, noJava)
	}
	switch {
	case len(args) == 0 || strings.HasPrefix(args[0], "-"):
		return args, nil
	case args[0] == "streamjob":
		return args[1:], nil
	}
	return nil, fmt.Errorf("cannot run %s of %s: %s", args[0], jar, noJava)
}

func isStreamingClass(name string) bool {
	return name == "org.apache.hadoop.streaming.HadoopStreaming" || name == "org.apache.hadoop.streaming.StreamJob"
}

var (
	unfoldManifest = strings.NewReplacer("\r\n ", "", "\n ", "")
	mainClassLine  = regexp.MustCompile(`(?im)^Main-Class: *(\S+)`)
)

// mainClass returns "" unless jar can be read and names one.
func mainClass(jar string) string {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return ""
	}
	defer archive.Close()
	file, err := archive.Open("META-INF/MANIFEST.MF")
	if err != nil {
		return ""
	}
	defer file.Close()
	manifest, _ := io.ReadAll(io.LimitReader(file, maxManifest)) // a part may still name the class
	if m := mainClassLine.FindStringSubmatch(unfoldManifest.Replace(string(manifest))); m != nil {
		return m[1]
	}
	return ""
}
