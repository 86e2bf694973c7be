package main

import (
	"bytes"
	"fmt"
)

// headers come before the lines of the kinds that have one.
var headers = map[string]string{
	"orders":     "id,customer,cents\n",
	"customers":  "id,name,country\n",
	"csv":        "ip,url,day,cents,country\n",
	"quoted-csv": `"ip","url","day","cents","country","comment"` + "\r\n",
}

// reshaped returns visits whose five fields are put into a format.
func reshaped(format string) func(*rng, int) func([]byte) []byte {
	return func(r *rng, size int) func([]byte) []byte {
		visit := visits(r, size)
		var line []byte
		return func(b []byte) []byte {
			line = visit(line[:0])
			f := bytes.Split(line, []byte(","))
			return fmt.Appendf(b, format, f[0], f[1], f[2], f[3], f[4])
		}
	}
}

var jsonVisits = reshaped(`{"ip":"%s","url":"%s","day":"%s","cents":%s,"country":"%s"}`)

// quotedVisits are as a spreadsheet saves them: text in quotes, and CRLF. One
// comment in eight has quotes and a line break of its own.
func quotedVisits(r *rng, size int) func([]byte) []byte {
	visit := reshaped(`"%s","%s","%s",%s,"%s",`)(r, size)
	return func(b []byte) []byte {
		if b = visit(b); r.intn(8) == 0 {
			return append(b, "\"said \"\"hello\"\",\nand left\"\r"...)
		}
		return append(b, "\"none, so far\"\r"...)
	}
}
