package flow

import (
	"reflect"
	"slices"
)

// cloner returns a function that gives a T slices and maps of its own, or nil if
// a T has none. It does not follow pointers, which may lead to anything.
func cloner[T any]() func(T) T {
	if !shares(reflect.TypeFor[T]()) {
		return nil
	}
	held := new(T)
	return func(v T) T {
		*held = v
		unshare(reflect.ValueOf(held).Elem())
		return *held
	}
}

func shares(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map:
		return true
	case reflect.Array:
		return shares(t.Elem())
	case reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return shares(f.Type) })
	default:
		return false
	}
}

// unshare takes a value that has an address.
func unshare(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Field(i)
			unshare(reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()) // even if unexported
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && !v.IsNil() {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		if shares(v.Type().Elem()) {
			for i := range v.Len() {
				unshare(v.Index(i))
			}
		}
	case reflect.Map:
		if v.IsNil() {
			return
		}
		own, element := reflect.MakeMapWithSize(v.Type(), v.Len()), reflect.New(v.Type().Elem()).Elem()
		for key, value := range v.Seq2() {
			element.Set(value)
			unshare(element)
			own.SetMapIndex(key, element)
		}
		v.Set(own)
	default:
	}
}
