package codec

import (
	"bytes"
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type label string

type inner struct {
	Flag bool
	data []byte
}

type everything struct {
	Label label
	Inner inner
	I8    int8
	U16   uint16
	I32   int32
	F32   float32
	At    time.Time
	I     int
	U     uint64
	F     float64
	Last  string
}

func (a everything) compare(b everything) int {
	number := map[bool]int{true: 1}
	return cmp.Or(cmp.Compare(a.Label, b.Label), number[a.Inner.Flag]-number[b.Inner.Flag],
		bytes.Compare(a.Inner.data, b.Inner.data), cmp.Compare(a.I8, b.I8), cmp.Compare(a.U16, b.U16),
		cmp.Compare(a.I32, b.I32), cmp.Compare(a.F32, b.F32), a.At.Compare(b.At), cmp.Compare(a.I, b.I),
		cmp.Compare(a.U, b.U), cmp.Compare(a.F, b.F), cmp.Compare(a.Last, b.Last))
}

func drawEverything(t *rapid.T) everything {
	text := rapid.SliceOfN(rapid.SampledFrom([]byte{1, 'a', 0x80, 0xff, 0}), 0, 18)
	float := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1)}))
	return everything{
		Label: label(text.Draw(t, "label")),
		Inner: inner{rapid.Bool().Draw(t, "flag"), text.Draw(t, "data")},
		I8:    rapid.Int8().Draw(t, "i8"),
		U16:   rapid.Uint16().Draw(t, "u16"),
		I32:   rapid.Int32().Draw(t, "i32"),
		F32:   float32(float.Draw(t, "f32")),
		At:    time.Unix(rapid.Int64Range(-1e12, 1e12).Draw(t, "s"), rapid.Int64Range(0, 1e9).Draw(t, "ns")),
		I:     rapid.Int().Draw(t, "i"),
		U:     rapid.Uint64().Draw(t, "u"),
		F:     float.Draw(t, "f"),
		Last:  string(text.Draw(t, "last")),
	}
}

func mustFor[T any](t *testing.T) *Codec[T] {
	t.Helper()
	c, err := For[T]()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestKeysKeepOrderAndAllFormsReadBack(t *testing.T) {
	c := mustFor[everything](t)
	reversed := c.Reversed()
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawEverything(t), drawEverything(t)
		key := bytes.Clone(c.Key(&a))
		// Each exported field in turn becomes equal, so that later ones decide.
		for i := range reflect.TypeFor[everything]().NumField() {
			if got, want := bytes.Compare(key, c.Key(&b)), a.compare(b); got != want {
				t.Fatalf("%+v against %+v: got %d, want %d", a, b, got, want)
			}
			if got, want := bytes.Compare(reversed.AppendKey(nil, &a), reversed.Key(&b)), b.compare(a); got != want {
				t.Fatalf("%+v against %+v, reversed: got %d, want %d", a, b, got, want)
			}
			reflect.ValueOf(&b).Elem().Field(i).Set(reflect.ValueOf(a).Field(i))
		}
		for _, closed := range []*Codec[everything]{c.Closed(), reversed} {
			var back everything
			followed := append(closed.AppendKey(nil, &a), 0xff, 0)
			if closed.DecodeKey(&back, followed); a.compare(back) != 0 || closed.KeySize(followed) != len(followed)-2 {
				t.Fatalf("%+v came back as %+v", a, back)
			}
		}
		var fromKey, fromValue everything
		c.DecodeKey(&fromKey, key)
		value := bytes.Clone(c.Value(&a))
		size := c.DecodeValue(&fromValue, append(value, "next"...))
		if a.compare(fromKey) != 0 || a.compare(fromValue) != 0 || size != len(value) {
			t.Fatalf("%+v came back as %+v and %+v", a, fromKey, fromValue)
		}
	})
}

// Keys are hashed to buckets, so their bytes are part of the shuffle format.
func TestLoneValuesReadBack(t *testing.T) {
	numbers, texts := mustFor[int64](t), mustFor[string](t)
	for shift := range 64 {
		for _, n := range []int64{1<<shift - 1, 1 << shift, -1 << shift, -1<<shift - 1} {
			readsBack(t, numbers, n)
		}
	}
	for size := range 300 {
		readsBack(t, texts, strings.Repeat("a", size))
		readsBack(t, texts, strings.Repeat("b", size/2))
	}
}

// readsBack decodes a value at the very end of its memory, and with more after it.
func readsBack[T comparable](t *testing.T, c *Codec[T], want T) {
	t.Helper()
	value := slices.Clip(bytes.Clone(c.Value(&want)))
	for _, src := range [][]byte{value, append(value, "\xffollowed"...)} {
		var got T
		if size := c.DecodeValue(&got, src); got != want || size != len(value) {
			t.Fatalf("%v came back as %v, from %d of %d bytes", want, got, size, len(value))
		}
	}
}

func TestKeyBytesAreFixed(t *testing.T) {
	type key struct {
		S string
		N int16
		F float32
		T string
	}
	got := string(mustFor[key](t).Key(&key{"a\x00", -2, 1, "z"}))
	if want := "a\x00\xff\x00\x00" + "\x7e\xfe" + "\xbf\x80\x00\x00" + "z"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestText(t *testing.T) {
	at := time.Date(2000, 1, 2, 3, 4, 5, 6e8, time.FixedZone("", 3600))
	v := everything{"l", inner{true, []byte("d")}, -8, 16, -32, 0.1, at, -1, math.MaxUint64, 1e6, "z"}
	got := string(mustFor[everything](t).AppendText(nil, &v))
	if want := "l true d -8 16 -32 0.1 2000-01-02T02:04:05.6Z -1 18446744073709551615 1000000 z "; got != strings.ReplaceAll(want, " ", "\t") {
		t.Errorf("got %q", got)
	}
}

func refusal[T any]() error {
	_, err := For[T]()
	return err
}

func TestUnsupportedTypesAreNamed(t *testing.T) {
	for name, err := range map[string]error{
		"[]int": refusal[[]int](), "*string": refusal[*string](), "interface {}": refusal[any](),
		"[2]uint8": refusal[[2]byte](), "field C: complex128": refusal[struct{ C complex128 }](),
	} {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
