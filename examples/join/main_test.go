package main

import (
	"testing"

	"github.com/mrmesh/mrnode/mr/mrtest"
)

func TestJoin(t *testing.T) {
	result := mrtest.Run(t, join,
		mrtest.NamedInput("orders", "id,customer,cents\n100,2,1250\n101,9,300\n102,2,75\n"),
		mrtest.NamedInput("customers", "country,id,name\nUS,2,\"Hopper, Grace\"\nNL,3,Edsger\n"))
	if got, want := result.Named("sales")+result.Named("unknown"),
		"Order,Cents,Name,Country\n100,1250,\"Hopper, Grace\",US\n102,75,\"Hopper, Grace\",US\n"+"ID,Customer,Cents\n101,9,300\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
