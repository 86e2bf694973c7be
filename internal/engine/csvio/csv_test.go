package csvio

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/plan"
)

func opener(file string) lines.OpenFunc {
	return func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(file[offset : offset+length])), nil
	}
}

type fault struct {
	offset int64
	cause  string
}

// read surveys and reads a file in splits, and returns every split's faults.
func read[T any](tb testing.TB, file string, options Options, splitSize int, skip bool) (rows []T, faults []fault) {
	format, err := NewFormat(reflect.TypeFor[T](), options)
	if err != nil {
		tb.Fatal(err)
	}
	r, before := format.NewReader(lines.NewReader("")), int64(0)
	for offset := 0; offset < len(file); offset += splitSize {
		split := plan.Split{FileSize: int64(len(file)), Offset: int64(offset), Length: int64(min(splitSize, len(file)-offset))}
		if err := r.Start(split, opener(file), 0); err != nil {
			return nil, []fault{{r.Place().Offset, err.Error()}}
		}
		if split.Before = before; !options.NoQuotes {
			before += r.Survey(!skip, func() {})
		}
		err := r.Start(split, opener(file), 0)
		for more := true; more && err == nil; {
			var row T
			if more, err = r.Next(unsafe.Pointer(&row)); skip && errors.As(err, new(RowError)) {
				err = nil
			} else if more && err == nil {
				rows = append(rows, row)
			}
		}
		if err != nil {
			faults = append(faults, fault{r.Place().Offset, err.Error()})
		}
	}
	return rows, faults
}

type triple struct{ A, B, C string }

func randomText(r *rand.Rand, pieces []string, most int) (text string) {
	for range r.IntN(most + 1) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func randomTriples(r *rand.Rand) []triple {
	pieces := []string{"x", "yz", "é", "x", "7", ",", `"`, "\n", " ", ";"}[:5+r.IntN(6)]
	rows := make([]triple, r.IntN(30))
	for i := range rows {
		rows[i] = triple{randomText(r, pieces, 4), randomText(r, pieces, 9), randomText(r, pieces, 2)}
	}
	return rows
}

func write[T any](tb testing.TB, rows []T, options Options) string {
	w, err := NewWriter(reflect.TypeFor[struct{}](), reflect.TypeFor[T](), options)
	if err != nil {
		tb.Fatal(err)
	}
	text := w.AppendHeader(nil)
	for i := range rows {
		if text, err = w.Append(text, nil, unsafe.Pointer(&rows[i])); err != nil {
			tb.Fatal(err)
		}
	}
	return string(text)
}

func TestRowsSurviveWritingAndEverySplitSize(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		want, separator := randomTriples(r), usualSeparators[r.IntN(4)]
		file := write(t, want, Options{Separator: separator})
		file = strings.ReplaceAll(file, "\n", []string{"\n", "\r\n"}[r.IntN(2)])

		reference := csv.NewReader(strings.NewReader(file))
		reference.Comma = rune(separator)
		cells, err := reference.ReadAll()
		if err != nil || !slices.EqualFunc(cells[1:], want, func(c []string, row triple) bool { return row == triple{c[0], c[1], c[2]} }) {
			t.Fatalf("seed %d: encoding/csv reads %q as %q, %v", seed, file, cells, err)
		}
		for _, size := range []int{1 + r.IntN(4), 1 + r.IntN(50), len(file)} {
			if got, faults := read[triple](t, file, Options{}, size, false); faults != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d, splits of %d: %q gave %q, %v", seed, size, file, got, faults)
			}
		}
	}
}

func TestDamageGivesTheSameOutcomeAtEverySplitSize(t *testing.T) {
	for seed := range uint64(800) {
		r := rand.New(rand.NewPCG(seed, 2))
		file, skip := write(t, randomTriples(r), Options{}), seed%2 == 0
		for range 1 + r.IntN(2) {
			at := len("A,B,C\n") + r.IntN(len(file)-len("A,B,C"))
			file = file[:at] + `"` + file[at:]
		}
		want, wantFaults := read[triple](t, file, Options{}, len(file), skip)
		if _, err := csv.NewReader(strings.NewReader(file)).ReadAll(); err != nil && wantFaults == nil && !skip && !strings.Contains(file, " ") {
			t.Fatalf("seed %d: %q passed, but encoding/csv says %v", seed, file, err)
		}
		size := 1 + r.IntN(60)
		got, faults := read[triple](t, file, Options{}, size, skip)
		if wantFaults == nil && (faults != nil || !slices.Equal(got, want)) ||
			wantFaults != nil && (faults == nil || faults[0] != wantFaults[0]) {
			t.Fatalf("seed %d, splits of %d: %q gave %q, %v; want %q, %v", seed, size, file, got, faults, want, wantFaults)
		}
	}
}

func TestSplitsAfterAStrayQuoteDoNotFailOnSoundRows(t *testing.T) {
	for _, sound := range []string{"a,\"one\ntwo\nthree\",c\n", "a,\"b\",c\n", strings.Repeat("a,b,c\n", 99) + "a,\"one\ntwo\",c\n"} {
		half := strings.Repeat(sound, 2100/len(sound))
		file := "A,B,C\n" + half + "a,5\" disk,c\n" + half + half
		if _, faults := read[triple](t, file, Options{}, 500, false); len(faults) != 1 || faults[0].offset != int64(6+len(half)) {
			t.Errorf("after rows like %.30q: %v", sound, faults)
		}
	}
}

type sale struct {
	Name  string
	Cents int    `csv:"unit price"`
	Note  string `csv:",optional"`
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []sale{{"a b", 1, ""}, {"c", -20, ""}}
	for file, options := range map[string]Options{
		"\ufeffName,unit price\r\na b,1\r\nc,-20":                                      {},
		"UNIT_PRICE;extra; name\r1;x,y;a b\r-20.0;;c\r":                                {},
		"name\tUnitPrice\n\n a b \t 1\n\t\n  \n\"c\"\t\"-20\"\n":                       {},
		"sep=:\nname:unit price\na b:1\nc:-20\n":                                       {},
		"Sales of 5\" disks\nName||\n||\nname|\"unit\nprice\"|\na b|1|\n \"c\" |-20\n": {},
		"name,unit price\na b,1\n\ufeffname,unit price\nc,-20\n":                       {},
		"1,a b\n-20,c\n": {Columns: []string{"unit price", "name"}},
		"name,unit price,x\na b,1,5\"\nc,-20,\"\n": {NoQuotes: true},
	} {
		for size := 1; size <= len(file); size++ {
			if got, faults := read[sale](t, file, options, size, false); faults != nil || !slices.Equal(got, want) {
				t.Fatalf("%q in splits of %d: %v, %v", file, size, got, faults)
			}
		}
	}
}

func TestOneColumnIsToldFromATitleAndFromPunctuation(t *testing.T) {
	type named struct{ Name string }
	for file, want := range map[string]string{"name\na;b\n": "a;b", "name;\na;\n": "a", "Name\nid;name\n1;a\n": "a"} {
		for size := 1; size <= len(file); size++ {
			if got, faults := read[named](t, file, Options{}, size, false); faults != nil || !slices.Equal(got, []named{{want}}) {
				t.Fatalf("%q in splits of %d: %v, %v", file, size, got, faults)
			}
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	const head = "name,unit price\n"
	for file, want := range map[string]string{
		"title\nname,cost\na,1\n":          `6 no column is named "unit price"; the header has "name", "cost"`,
		"name,name,unit price\n":           `0 more than one column is named "Name"`,
		"a,1\n" + head:                     "4 this is the header, but a row above it has 2 cells",
		"\"name,unit price\n":              "0 a quote opens a cell, and none closes it",
		head + "a,1,\n":                    "16 the header has 2 cells parted by ',', but the row has 3",
		head + "\"a\"\n":                   "16 the header has 2 cells parted by ',', but the row has 1",
		head + "a,\n":                      `16 column "unit price": "" is empty`,
		head + "a,1.000\n":                 `16 column "unit price": "1.000" is not a whole number; if it has a decimal comma`,
		head + "a,99999999999999999999\n":  "is out of range for int",
		head + "a\"b,1\n":                  `16 cell 1, "a\"b", has a quote`,
		head + "\"a,1\nb,2\n":              "16 a quote opens a cell",
		head + "\"a,1\nb,2\n\"c\",3\n":     "16 a quoted cell runs on over 2 line ends, and then cell 1 goes on",
		strings.Repeat("\n", 1<<20) + head: "the first 512 KiB have no header",
	} {
		_, faults := read[sale](t, file, Options{}, len(file), false)
		if len(faults) != 1 || !strings.Contains(fmt.Sprint(faults[0].offset, " ", faults[0].cause), want) {
			t.Errorf("%.60q: got %v, want %s", file, faults, want)
		}
	}
}

func cell[T any](t *testing.T, text string, options Options) string {
	type record struct{ X T }
	rows, faults := read[record](t, "x;y\n"+text+";.\n", options, 1000, false)
	if faults != nil {
		return faults[0].cause
	}
	return strings.TrimSpace(strings.TrimPrefix(write(t, rows, Options{}), "X\n"))
}

func TestCellsAreParsedAndNeverGuessedAt(t *testing.T) {
	none, comma, point := Options{}, Options{Decimal: ','}, Options{Decimal: '.'}
	for _, c := range [][2]string{
		{cell[float64](t, "1.25", none), "1.25"},
		{cell[float64](t, "0.125", none), "0.125"},
		{cell[float64](t, "1.234", none), "...may have a decimal point or a thousands mark"},
		{cell[float64](t, "1,5", none), "...state mr.DecimalMark"},
		{cell[float64](t, "1.234", point), "1.234"},
		{cell[float64](t, "-1.234,5", comma), "-1234.5"},
		{cell[float32](t, "1.5", comma), "...is not a number with the decimal mark ','"},
		{cell[int](t, "1,234,567", point), "1234567"},
		{cell[int8](t, "-128", none), "-128"},
		{cell[uint16](t, "65536", none), "...out of range for uint16"},
		{cell[bool](t, "Yes", none), "true"},
		{cell[*int](t, "", none), `""`},
		{cell[*int](t, "0", none), "0"},
		{cell[[]byte](t, " a ", Options{KeepSpaces: true}), `" a "`},
		{cell[netip.Addr](t, "::0001", none), "::1"},
		{cell[time.Time](t, "2024-01-31", none), "2024-01-31T00:00:00Z"},
		{cell[time.Time](t, "2024-01-31 10:05", none), "2024-01-31T10:05:00Z"},
		{cell[time.Time](t, "2024-01-31 10:05:06.5", none), "2024-01-31T10:05:06.5Z"},
		{cell[time.Time](t, "2024-01-31T10:05:06+02:00", none), "2024-01-31T08:05:06Z"},
		{cell[time.Time](t, "2024-01-31 10:05:06.25-02", none), "2024-01-31T12:05:06.25Z"},
		{cell[time.Time](t, "2024-01-31T10:05+0130", none), "2024-01-31T08:35:00Z"},
		{cell[time.Time](t, "2024/1/31", none), "2024-01-31T00:00:00Z"},
		{cell[time.Time](t, "01/02/2024", none), "...state any other form"},
	} {
		if part, isError := strings.CutPrefix(c[1], "..."); c[0] != c[1] && (!isError || !strings.Contains(c[0], part)) {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestFormulasAreDefusedOnlyOnRequest(t *testing.T) {
	rows := []sale{{"=1+1", -5, "-1.5"}, {"-1+1", 0, "@x"}}
	for defuse, want := range map[bool]string{false: "=1+1,-5,-1.5\n-1+1,0,@x\n", true: "'=1+1,-5,-1.5\n'-1+1,0,'@x\n"} {
		if got := write(t, rows, Options{Defuse: defuse}); got != "Name,unit price,Note\n"+want {
			t.Errorf("defuse %v: %q", defuse, got)
		}
	}
}

func TestRowsCostNoAllocations(t *testing.T) {
	file := "name,unit price\n" + strings.Repeat("a,1\n\"b\"\"\nc\",2\n", 2000)
	format, err := NewFormat(reflect.TypeFor[sale](), Options{})
	r, row := format.NewReader(lines.NewReader("")), new(sale)
	err = cmp.Or(err, r.Start(plan.Split{FileSize: int64(len(file)), Length: int64(len(file))}, opener(file), 0))
	allocations := testing.AllocsPerRun(1000, func() {
		_, first := r.Next(unsafe.Pointer(row))
		_, second := r.Next(unsafe.Pointer(row))
		err = cmp.Or(err, first, second)
	})
	if err != nil || allocations > 0 || row.Name != "b\"\nc" {
		t.Errorf("%v allocations, %v, %v", allocations, row, err)
	}
}
