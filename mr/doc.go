// Package mr is the API that mrnode jobs are written in.
//
// A job is a Go program that calls [Main] with a plan function. That function
// does no work itself: it chains steps, from [Job.Lines] to [Collection.Save].
//
//	func main() {
//		mr.Main("wordcount", func(job *mr.Job) {
//			words := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
//				for word := range mr.Words(line) {
//					out.Emit(word, 1)
//				}
//				return nil
//			})
//			words.Fold(mr.Sum).Save()
//		})
//	}
//
// Every attempt of every task runs the plan function again, and must arrive at
// the same steps. What its closures capture belongs to that attempt alone, and
// they are called from one goroutine. A task may run more than once, so effects
// other than emitting and counting may repeat.
//
// # Steps
//
// A [Collection] stands for records, each of a key and a value.
//
//   - Read them with [Job.Lines], [CSV], [JSONLines], [KeyValues], [Delimited],
//     [FixedLength], [LinesPerMap], [WholeFiles], or a format of your own with [Read].
//   - Change them one by one with [Map]. [Words], [Fields] and [Int] take lines apart.
//   - Bring each key's together with [Collection.Fold] or [Reduce], and order them
//     with [Collection.Sorted]. These shuffle, which starts a new stage.
//   - Combine collections with [Join] and [Union], or look things up in a [Side] file.
//   - Write them with [Collection.Save], [Collection.SaveCSV],
//     [Collection.SaveJSONLines] or [Collection.SaveAs].
//
// [Param] reads the job's parameters, and [Job.Counter] counts. Package
// [github.com/mrmesh/mrnode/mr/mrtest] runs a job inside "go test".
//
// # Types
//
// Keys and values that are shuffled or saved may be strings, []byte, integers,
// floats, bools, [time.Time], [None], types defined from those, and structs of
// them. Keys sort as [cmp.Compare] does, bytes as strings, false before true,
// and structs field by field, backwards for a field tagged `mr:"desc"`.
// Times keep their instant, and come back in UTC.
//
// Every key, value and line that a step is given stays valid after the call.
// A kept string may hold on to the 256 KiB around it, so pass long-lived ones
// through [strings.Clone].
package mr
