package mr

// This instance lets the engine's small helpers be inlined in the user's
// package. The file of the same name in package flow says why.
var _ = func(c Collection[string, int]) {
	Reduce[string, int, string, int](Map[string, int, string, int](c, nil).Fold(nil), nil).Save()
	LeftJoin(MapAll[string, int, string, int](c.Combine(nil), nil), ReduceAll[string, int, string, int](c, nil))
}
