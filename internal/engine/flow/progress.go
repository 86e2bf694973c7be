package flow

// reportSteps is how often an attempt reports while it reduces all of its buckets at once.
const reportSteps = 200

// shuffleProgress is how far an attempt has got through its shuffle, in bytes.
// Loading counts for one half and reducing for the other, so that a slow
// reducer does not stand at 100%.
type shuffleProgress struct {
	loaded, reduced int64
	// reducesLast says that nothing is reduced until all buckets are loaded.
	reducesLast bool
}

func (a *Attempt) reportRead() {
	if a.env.SetRead != nil {
		a.env.SetRead((a.got.loaded + a.got.reduced) / 2)
	}
}

// report tells how much of all that was loaded the group has passed.
func (g *Group[V]) report() {
	a := g.attempt
	total := max(a.result.Received, 1)
	g.reportAt = g.passed + total/reportSteps + 1
	a.got.reduced = int64(float64(a.got.loaded) * min(float64(g.passed)/float64(total), 1))
	a.reportRead()
}
