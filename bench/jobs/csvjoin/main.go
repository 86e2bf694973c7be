// Csvjoin adds the customer's name and country to each order that has one.
package main

import "github.com/mrmesh/mrnode/mr"

type order struct{ ID, Customer, Cents int }

type customer struct {
	ID            int
	Name, Country string
}

type (
	purchase struct{ Order, Cents int }
	buyer    struct{ Name, Country string }
)

func main() {
	mr.Main("csvjoin", func(job *mr.Job) {
		orders := mr.Map(mr.CSV[order](job.Input("orders")), func(_ int64, o order, out mr.Out[int, purchase]) error {
			out.Emit(o.Customer, purchase{o.ID, o.Cents})
			return nil
		})
		customers := mr.Map(mr.CSV[customer](job.Input("customers")), func(_ int64, c customer, out mr.Out[int, buyer]) error {
			out.Emit(c.ID, buyer{c.Name, c.Country})
			return nil
		})
		mr.Join(orders, customers).Save()
	})
}
