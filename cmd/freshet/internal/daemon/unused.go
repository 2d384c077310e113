package daemon

import (
	"encoding"
	"log/slog"
	"reflect"
	"slices"
	"strings"

	"freshet/internal/config"
)

// WarnUnused names the settings that the operator has changed although a role does not read them. Used lists those that it does,
// each as a section, such as "https", or a setting, such as "web.rate_limit".
func WarnUnused(cfg config.Config, role string, used ...string) {
	if unused := changedSettings("", reflect.ValueOf(cfg), reflect.ValueOf(config.Default()), used); len(unused) > 0 {
		slog.Warn("a "+role+" does not use these settings of its own "+config.FileName+"; set them on the daemon", "settings", strings.Join(unused, ", "))
	}
}

func changedSettings(prefix string, section, defaults reflect.Value, except []string) (names []string) {
	for field, value := range section.Fields() {
		name, usual := prefix+field.Tag.Get("toml"), defaults.FieldByIndex(field.Index)
		isValue := field.Type.Kind() != reflect.Struct || reflect.PointerTo(field.Type).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
		switch {
		case !field.IsExported() || slices.Contains(except, name):
		case !isValue:
			names = append(names, changedSettings(name+".", value, usual, except)...)
		case value.Kind() == reflect.Slice && value.Len()+usual.Len() == 0:
		case !reflect.DeepEqual(value.Interface(), usual.Interface()):
			names = append(names, name)
		}
	}
	return names
}
