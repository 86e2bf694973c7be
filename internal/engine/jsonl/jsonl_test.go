package jsonl

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

type inner struct {
	S string
	N int8
}

type base struct{ E uint16 }

type everything struct {
	base
	S    string `json:"s"`
	N    int64
	F    float32 `json:"k,omitempty"`
	B    bool
	T    time.Time
	In   inner
	P    *int
	L    []string
	A    any
	Tree []*everything
	Raw  []byte
	IP   netip.Addr
	Num  json.Number
	Skip int `json:"-"`
	Odd  struct {
		N int `json:",string"`
	}
}

var (
	keys = strings.Fields(`s S N n k K B T In in P L A Tree Raw IP Num Skip Odd E other a_longer_key_than_eight \u0073 ſ é`)
	// By key, values that suit it.
	suited = map[string]string{
		"s": `"" "plain" "é€😀" "a\"b\\c\/\n" "\ud83d\ude00" "\ud83dx\udc00\ud800\u0041" "longer_than_eight_bytes"`,
		"n": `0 -0 7 -128 300 9223372036854775807 25000000000000000000`, "k": `1.5 -2e3 1E+50`, "b": "true false",
		"t": `"2024-01-31T10:00:00Z"`, "p": "1", "raw": `"YQ==" [1,2]`, "l": `[] ["a",null,"c","d","e"] [null]`, "ip": `"::1"`, "num": "1.0", "e": "65535",
	}
	anyValue = strings.Fields(`null null 1 "x" true [1,[2,{"a":null}]] {} 1.5e-3`)
	damage   = []string{"", `"`, `\`, ",", ":", "{", "}", "[", "]", "0", "-", ".", "e", " ", "\t", "\x00", "\x1f", "\x7f", "\xff", "\xc3", "u", "#"}
)

func randomObject(r *rand.Rand, depth int) string {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	var members []string
	for range r.IntN(5) {
		key, value, gap := pick(keys), pick(anyValue), pick([]string{"", "", " "})
		if values := suited[strings.ToLower(key)]; values != "" && r.IntN(8) > 0 {
			value = pick(strings.Fields(values))
		} else if depth < 4 && key == "Tree" {
			value = "[" + randomObject(r, depth+1) + ",null," + randomObject(r, depth+1) + "]"
		} else if depth < 2 && (strings.EqualFold(key, "in") || r.IntN(8) == 0) {
			value = randomObject(r, depth+1)
		}
		members = append(members, gap+`"`+key+`"`+gap+":"+gap+value+gap)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestDecodingAgreesWithEncodingJSON(t *testing.T) {
	d, err := NewDecoder[everything]()
	if err != nil {
		t.Fatal(err)
	}
	d.required, d.requiredSet = nil, 0
	r, valid := rand.New(rand.NewPCG(1, 1)), 0
	var got everything
	var object string
	for round := range 60_000 {
		if round%3 == 0 { // so that lines also follow others that are much like them
			object = randomObject(r, 0)
		}
		line := object
		if at := r.IntN(2 * len(line)); at < len(line) {
			line = line[:at] + damage[r.IntN(len(damage))] + line[at+r.IntN(2):]
		}
		var want everything
		sound := json.Unmarshal([]byte(line), &want) == nil && utf8.ValidString(line)
		if err := d.Decode(line, &got); sound != (err == nil) || sound && !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %+v, %v; want %+v, valid: %v", line, got, err, want, sound)
		}
		if sound {
			valid++
		}
	}
	if valid < 12_000 {
		t.Errorf("only %d lines were valid", valid)
	}
}

func TestCommonLinesTakeTheShortCut(t *testing.T) {
	d, err := NewDecoder[everything]()
	d.required, d.requiredSet = nil, 0
	var got everything
	allocations := testing.AllocsPerRun(100, func() {
		err = d.Decode(`{"s": "é\n", "n": -4, "k": 1.5, "x": [1, {"é": null}], "in": {"n": 2}, "e": 1, "b": true, "t": "2024-01-31T10:00:00Z"}`, &got)
	})
	if err != nil || allocations > 0 || got.In.N != 2 {
		t.Errorf("%v allocations, %+v, %v", allocations, got, err)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	d, _ := NewDecoder[inner]()
	for line, want := range map[string]string{
		`{"S": "a",}`:         "invalid JSON at byte 11",
		`{"N": 300}`:          `field "N" holds a JSON number 300, which does not fit int8`,
		`[{"N": 1}]`:          "no array around them",
		"{\"S\":\"\xe9\"}":    "is not UTF-8",
		`{"S": "a"}`:          `"N" is missing or null`,
		`{"s": null, "n": 1}`: `"S" is missing or null`,
		"null":                "not an object",
	} {
		if err := d.Decode(line, new(inner)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", line, err, want)
		}
	}
	type lenient struct {
		inner
		P *int
		O int `json:",omitempty"`
	}
	optional, err := NewDecoder[lenient]()
	for _, line := range []string{`{"s":"","n":0,"o":null}`, `{"\u0073":"","n":0}`} {
		if err = errors.Join(err, optional.Decode(line, new(lenient))); err != nil {
			t.Error(err)
		}
	}
	if _, err := NewDecoder[struct{ hidden int }](); err == nil {
		t.Error("an unexported field passed")
	}
}

func encode[K, V any](key K, value V) string {
	var line []byte
	e, err := NewEncoder(reflect.TypeFor[K](), reflect.TypeFor[V]())
	if err == nil {
		line, err = e.Append(nil, &key, &value)
	}
	if err != nil {
		return err.Error()
	}
	return string(line)
}

type label struct{ Text string }

func (l label) MarshalText() ([]byte, error) { return []byte(l.Text), nil }

func TestKeysAndValuesMakeOneObject(t *testing.T) {
	for _, c := range [][2]string{
		{encode("<\\ufffd\ufffd", []int{1}), "{\"key\":\"<\\\\ufffd\ufffd\",\"value\":[1]}\n"},
		{encode(struct{}{}, inner{"a", 1}), `{"S":"a","N":1}` + "\n"},
		{encode(base{2}, time.Unix(0, 0).UTC()), `{"E":2,"value":"1970-01-01T00:00:00Z"}` + "\n"},
		{encode(label{"a"}, 1), `{"key":"a","value":1}` + "\n"},
		{encode(struct{}{}, struct{}{}), "{}\n"},
		{encode(inner{}, inner{}), `two fields make the member "S"`},
		{encode("\xff", 1), "a string is not UTF-8"},
		{encode(1, math.NaN()), "json: unsupported value: NaN"},
	} {
		if !strings.HasPrefix(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestEncodingAgreesWithEncodingJSON(t *testing.T) {
	type flat struct {
		S       string `json:"text"`
		N       int8
		U       uint64
		X       float64
		Y       float32
		B       bool
		T       time.Time
		Skipped int `json:"-"`
	}
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"", "a", "plain text", "é", "<", "\x7f", "\ufffd", "\u2028", `"`, `\`, "\n"}
	for range 5000 {
		x := float64(r.IntN(30)-10) * math.Pow10(r.IntN(32)-9)
		value := flat{
			pieces[r.IntN(len(pieces))] + pieces[r.IntN(6)], int8(r.Int()), r.Uint64() >> r.IntN(64), x, float32(x), x > 0,
			time.Unix(r.Int64N(1<<32), r.Int64N(3)).In(time.FixedZone("", 1800*r.IntN(3))), 1,
		}
		var want strings.Builder
		reference := json.NewEncoder(&want)
		reference.SetEscapeHTML(false)
		if err, got := reference.Encode(value), encode(struct{}{}, value); err != nil || got != want.String() {
			t.Fatalf("got %s, want %s, %v", got, &want, err)
		}
	}
}

func benchmark[T any](b *testing.B) {
	const line = `{"ip":"10.20.30.40","url":"http://a.example/path/12345","cents":12345,"tags":["red","new"],"items":[{"s":"a","n":1}]}`
	d, err := NewDecoder[T]()
	b.SetBytes(int64(len(line)))
	for value := new(T); b.Loop(); {
		err = errors.Join(err, d.Decode(line, value))
	}
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkDecode(b *testing.B) {
	b.Run("flat", benchmark[struct {
		IP    string
		Cents int
	}])
	b.Run("nested", benchmark[struct {
		Cents *int
		Tags  []string
		Items []inner
	}])
}
