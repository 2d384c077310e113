package web

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"freshet/internal/i18n"
)

// schema is the part of JSON Schema that the API needs.
type schema struct {
	Type        types             `json:"type"`
	Format      string            `json:"format,omitempty"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Default     *int              `json:"default,omitempty"`
	Minimum     *int              `json:"minimum,omitempty"`
	Maximum     *int              `json:"maximum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Values      *schema           `json:"additionalProperties,omitempty"`
}

// types is a type's name, followed by "null" if the value may be unknown.
type types []string

// MarshalJSON writes a lone type bare, as client generators expect.
func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// schemaOf describes what encoding/json makes of a type. A field's `doc` tag is its description.
func schemaOf(t reflect.Type) schema {
	if t == reflect.TypeFor[time.Time]() {
		return schema{Type: types{"string"}, Format: "date-time"}
	}
	if t == reflect.TypeFor[i18n.Sentence]() {
		return schema{Type: types{"string"}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		s := schemaOf(t.Elem())
		s.Type = append(s.Type, "null")
		return s
	case reflect.Slice:
		return schema{Type: types{"array"}, Items: new(schemaOf(t.Elem()))}
	case reflect.Map:
		return schema{Type: types{"object"}, Values: new(schemaOf(t.Elem()))}
	case reflect.Struct:
		return structSchema(t)
	case reflect.String:
		return schema{Type: types{"string"}}
	case reflect.Bool:
		return schema{Type: types{"boolean"}}
	case reflect.Float32, reflect.Float64:
		return schema{Type: types{"number"}}
	default:
		return schema{Type: types{"integer"}}
	}
}

func structSchema(t reflect.Type) schema {
	s := schema{Type: types{"object"}, Properties: map[string]schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		name = cmp.Or(name, field.Name)
		property := schemaOf(field.Type)
		property.Description = field.Tag.Get("doc")
		s.Properties[name] = property
		if !strings.Contains(options, "omit") {
			s.Required = append(s.Required, name)
		}
	}
	return s
}
