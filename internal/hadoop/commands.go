package hadoop

import (
	"math"
	"path/filepath"
	"slices"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/streaming"
)

const (
	// pipeBuffer is how much a command may leave unread: Hadoop forgives a pipe
	// that breaks in the last flush of a buffer of this size.
	pipeBuffer = 128 << 10
	maxFields  = 1 << 20
)

func (t *translation) chooseCommands() (err error) {
	spec := &t.spec
	spec.Mapper, spec.Reducer = t.step("map"), t.step("reduce")
	if t.Int("stream.minRecWrittenToEnableSkip_", 1, 0, math.MaxInt64) == 0 {
		spec.Mapper.MayLeave = streaming.AnyAmount
	}
	if spec.Mapper.Command, err = t.command("mapper", "IdentityMapper"); err != nil {
		return err
	}
	if spec.MapOnly {
		return nil
	}
	if spec.Aggregate = t.options.one("reducer") == "aggregate"; spec.Aggregate {
		return nil
	}
	if spec.Reducer.Command, err = t.command("reducer", "IdentityReducer"); err != nil {
		return err
	}
	spec.Combiner, err = t.command("combiner", "IdentityReducer")
	return err
}

// step reads the rules for the lines of "map" or "reduce".
func (t *translation) step(side string) streaming.Step {
	return streaming.Step{
		InSeparator:  t.separator("stream." + side + ".input.field.separator"),
		OutSeparator: t.separator("stream." + side + ".output.field.separator"),
		KeyFields:    int(t.Int("stream.num."+side+".output.key.fields", 1, 1, maxFields)),
		KeyOnlyIn:    t.keyOnly("stream." + side + ".input"),
		KeyOnlyOut:   t.keyOnly("stream." + side + ".output"),
		AnyExit:      !t.Bool("stream.non.zero.exit.is.failure", true),
		MayLeave:     pipeBuffer,
	}
}

// command reads -mapper, -combiner or -reducer. For the class identity it returns no command.
func (t *translation) command(option, identity string) (streaming.Command, error) {
	text, where := t.options.one(option), "-"+option
	if !t.options.has(option) {
		where = "mapred." + option + ".class"
		if text = t.Word(where); text == "" {
			return streaming.Command{}, nil
		}
	}
	shipped := slices.ContainsFunc(t.spec.Files, func(file streaming.File) bool { return file.Name == text })
	switch {
	case hadoopClass(text) == identity:
		return streaming.Command{}, nil
	case !t.options.has(option) || className.MatchString(text) && !shipped:
		return streaming.Command{}, refuseClass(where, text, "commands and "+identity)
	}
	words := splitCommand(text)
	if len(words) == 0 {
		return streaming.Command{}, usagef("%s is empty", where)
	}
	if slices.ContainsFunc(t.options["file"], func(file string) bool { return samePath(file, words[0]) }) {
		words[0] = filepath.Base(words[0])
	}
	return streaming.Command{Argv: words}, nil
}

func samePath(a, b string) bool {
	absA, errA := disk.Abs(a)
	absB, errB := disk.Abs(b)
	return errA == nil && errB == nil && absA == absB
}
