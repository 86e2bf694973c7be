package flow

// Generic code is compiled in the user's package, where the compiler can inline
// a function of an indirect import only if each package on the way has inlined
// it too. This instance, and one in package mr, see to that. Without them every
// small helper on the path of a record is a call.
//
// The compiler also inlines nothing into a closure once it has inlined the
// function that makes it, which is why such functions say go:noinline.
var _ = func(s *Shuffle[string, int]) []Stage { return []Stage{s.Write(s.Read), Save(s.Read, s.Pairs, "")} }
