// Join adds each customer's name and country to their orders. Orders of unknown
// customers go to an output of their own.
//
//	mrnode run ./examples/join -i orders=examples/join/orders.csv -i customers=examples/join/customers.csv -o out
package main

import "github.com/mrmesh/mrnode/mr"

func main() { mr.Main("join", join) }

type order struct{ ID, Customer, Cents int }

type customer struct {
	ID            int
	Name, Country string
}

type sale struct {
	Order, Cents  int
	Name, Country string
}

func join(job *mr.Job) {
	orders := mr.Map(mr.CSV[order](job.Input("orders")), func(_ int64, o order, out mr.Out[int, order]) error {
		out.Emit(o.Customer, o)
		return nil
	})
	customers := mr.Map(mr.CSV[customer](job.Input("customers")), func(_ int64, c customer, out mr.Out[int, customer]) error {
		out.Emit(c.ID, c)
		return nil
	})
	type match = mr.Pair[order, mr.Maybe[customer]]
	matches := mr.LeftJoin(orders, customers)

	mr.Map(matches, func(_ int, m match, out mr.Out[mr.None, sale]) error {
		if c := m.Right.Value; m.Right.OK {
			out.Emit(mr.None{}, sale{m.Left.ID, m.Left.Cents, c.Name, c.Country})
		}
		return nil
	}).SaveCSV(mr.Named("sales"))

	mr.Map(matches, func(_ int, m match, out mr.Out[mr.None, order]) error {
		if !m.Right.OK {
			out.Emit(mr.None{}, m.Left)
		}
		return nil
	}).SaveCSV(mr.Named("unknown"))
}
