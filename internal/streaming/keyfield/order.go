package keyfield

import (
	"encoding/binary"
	"strings"
)

// A sort key holds one code for each spec, and then the key. No code is a
// prefix of another, so inverting its bytes reverses its order.
//
// The code of a text is its bytes with escapedZero after each zero, then a zero
// and textEnd. That of a number is a byte for its sign and its count of whole
// digits, then a nibble for each digit, then a zero nibble; a negative number
// has the inverted code of its magnitude.
const (
	missing     = 0x00 // in place of textEnd, or of a number's first byte
	textEnd     = 0x01
	escapedZero = 0xff

	zeroNumber = 0x80
	fraction   = 0x81 // a number without whole digits; each one adds 1
	longNumber = 0xfe // four more bytes count the whole digits
)

// AppendSortKey appends bytes whose order is that of Hadoop's
// KeyFieldBasedComparator. Keys that it calls equal are in byte order, so that
// the records of each stay together. Without specs, the bytes are the key.
func (f *Fields) AppendSortKey(dst []byte, key string) []byte {
	for i := range f.Specs {
		spec, start := &f.Specs[i], len(dst)
		part, found := f.cut(key, spec)
		switch {
		case found && spec.Numeric:
			dst = appendNumber(dst, part)
		case found:
			dst = appendText(dst, part)
		case spec.Numeric:
			dst = append(dst, missing)
		default:
			dst = append(dst, 0, missing)
		}
		if spec.Reverse {
			invert(dst[start:])
		}
	}
	return append(dst, key...)
}

// KeyOf returns the key from which AppendSortKey made sortKey.
func (f *Fields) KeyOf(sortKey string) string {
	for i := range f.Specs {
		var mask byte
		if f.Specs[i].Reverse {
			mask = 0xff
		}
		if f.Specs[i].Numeric {
			sortKey = afterNumber(sortKey, mask)
		} else {
			sortKey = afterText(sortKey, mask)
		}
	}
	return sortKey
}

func invert(code []byte) {
	for i := range code {
		code[i] = ^code[i]
	}
}

func appendText(dst []byte, text string) []byte {
	for {
		i := strings.IndexByte(text, 0)
		if i < 0 {
			return append(append(dst, text...), 0, textEnd)
		}
		dst = append(append(dst, text[:i]...), 0, escapedZero)
		text = text[i+1:]
	}
}

func afterText(code string, mask byte) string {
	for {
		i := strings.IndexByte(code, mask)
		if code[i+1]^mask != escapedZero {
			return code[i+2:]
		}
		code = code[i+2:]
	}
}

// appendNumber reads an optional minus, digits and a fraction from the start of
// text. Without any digit it is zero.
func appendNumber(dst []byte, text string) []byte {
	text, negative := strings.CutPrefix(text, "-")
	whole, decimals := leadingDigits(text), ""
	if rest, ok := strings.CutPrefix(text[len(whole):], "."); ok {
		decimals = strings.TrimRight(leadingDigits(rest), "0")
	}
	whole = strings.TrimLeft(whole, "0")
	if whole == "" && decimals == "" {
		return append(dst, zeroNumber)
	}
	start := len(dst)
	if len(whole) < longNumber-fraction {
		dst = append(dst, fraction+byte(len(whole)))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, longNumber), uint32(len(whole)))
	}
	dst = appendNibbles(dst, whole, decimals)
	if negative {
		invert(dst[start:])
	}
	return dst
}

func leadingDigits(text string) string {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return text[:i]
		}
	}
	return text
}

// appendNibbles packs digits as 1 to 10. Only its last byte has a low nibble of 0.
func appendNibbles(dst []byte, whole, decimals string) []byte {
	var high byte
	for _, digits := range [...]string{whole, decimals} {
		for i := range len(digits) {
			if nibble := digits[i] - '0' + 1; high == 0 {
				high = nibble << 4
			} else {
				dst, high = append(dst, high|nibble), 0
			}
		}
	}
	return append(dst, high)
}

func afterNumber(code string, mask byte) string {
	first := code[0] ^ mask
	if first == missing || first == zeroNumber {
		return code[1:]
	}
	if first < zeroNumber {
		first, mask = ^first, ^mask
	}
	i := 1
	if first == longNumber {
		i += 4
	}
	for (code[i]^mask)&0x0f != 0 {
		i++
	}
	return code[i+1:]
}
