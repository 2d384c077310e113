package i18n

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Message is something to say, in no language yet. Messages compare with ==, and the zero one says nothing.
//
// As JSON it is {"code": "fetch.answers", "args": {"status": "404 Not Found"}}, or a string if it is plain.
// Codes and the names of their arguments are stored, so they must keep their meaning.
type Message struct {
	code string
	// text is the arguments as a JSON object or, without a code, the plain text.
	text string
}

// New returns a message with its arguments.
func New(code string, args ...any) Message {
	if len(args) == 0 {
		return Message{code: code}
	}
	named := map[string]any{}
	for pair := range slices.Chunk(args, 2) {
		named[pair[0].(string)] = pair[1]
	}
	text, _ := json.Marshal(named) // strings, numbers and messages cannot fail
	return Message{code, string(text)}
}

// Plain returns a message that reads the same in every language: a library's error, or a sentence that an earlier Freshet stored.
func Plain(text string) Message { return Message{text: text} }

// About gives "subject: message".
func About(subject string, m Message) Message { return Join("list.colon", Plain(subject), m) }

// Strings returns messages in English.
func Strings[M fmt.Stringer](messages []M) (texts []string) {
	for _, m := range messages {
		texts = append(texts, m.String())
	}
	return texts
}

// IsZero reports whether there is nothing to say.
func (m Message) IsZero() bool { return m == Message{} }

// Equal is ==, for the libraries that compare values field by field.
func (m Message) Equal(other Message) bool { return m == other }

// String is the message in English.
func (m Message) String() string { return English.Say(m) }

// Say writes a message as plain text.
func (l Locale) Say(m Message) string {
	if m.code == "" {
		return m.text
	}
	return l.Text(m.code, m.args()...)
}

func (m Message) args() (args []any) {
	if m.text == "" {
		return nil
	}
	var named map[string]json.RawMessage
	_ = json.Unmarshal([]byte(m.text), &named) // New or UnmarshalJSON has made it
	for _, name := range slices.Sorted(maps.Keys(named)) {
		args = append(args, name, decodeArgument(named[name]))
	}
	return args
}

func decodeArgument(data json.RawMessage) (value any) {
	if whole, err := strconv.ParseInt(string(data), 10, 64); err == nil {
		return whole
	}
	var nested Message
	if data[0] == '{' && nested.UnmarshalJSON(data) == nil {
		return nested
	}
	_ = json.Unmarshal(data, &value) // it is a part of valid JSON
	return value
}

type messageJSON struct {
	Code string          `json:"code"`
	Args json.RawMessage `json:"args,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (m Message) MarshalJSON() ([]byte, error) {
	if m.code == "" {
		return json.Marshal(m.text)
	}
	return json.Marshal(messageJSON{m.code, json.RawMessage(m.text)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Message) UnmarshalJSON(data []byte) error {
	if *m = (Message{}); !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, &m.text)
	}
	var j messageJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	var args bytes.Buffer
	_ = json.Compact(&args, j.Args) // it is valid or empty
	*m = Message{j.Code, args.String()}
	return nil
}

// GobEncode implements gob.GobEncoder.
func (m Message) GobEncode() ([]byte, error) { return m.MarshalJSON() }

// GobDecode implements gob.GobDecoder.
func (m *Message) GobDecode(data []byte) error { return m.UnmarshalJSON(data) }

// Coded returns the message if it has a code, and else the zero message.
func (m Message) Coded() Message {
	if m.code == "" {
		return Message{}
	}
	return m
}

func (m Message) mapTexts(change func(string) string) Message {
	if m.code == "" {
		return Plain(change(m.text))
	}
	args := m.args()
	for i := 1; i < len(args); i += 2 {
		switch value := args[i].(type) {
		case string:
			args[i] = change(value)
		case Message:
			args[i] = value.mapTexts(change)
		}
	}
	return New(m.code, args...)
}

// Sentence is a Message in an answer for scripts: its JSON is its English text.
type Sentence struct{ Message }

// Sentences prepares messages for such an answer, without those that say nothing. It never returns nil.
func Sentences(messages []Message) []Sentence {
	sentences := []Sentence{}
	for _, m := range messages {
		if !m.IsZero() {
			sentences = append(sentences, Sentence{m})
		}
	}
	return sentences
}

// MarshalJSON implements json.Marshaler.
func (s Sentence) MarshalJSON() ([]byte, error) { return json.Marshal(s.String()) }

// Redact passes each text in the sentence through hide. If hide would take more from the whole English sentence,
// the result is what it leaves of that, so that no language tells more than English does.
func (s Sentence) Redact(hide func(string) string) Sentence {
	want := hide(s.String())
	if hidden := s.mapTexts(hide); hidden.String() == want {
		return Sentence{hidden}
	}
	return Sentence{Plain(want)}
}

// Error is an error that a visitor may be told.
type Error interface {
	error
	Message() Message
}

type messageError struct {
	message Message
	cause   error
}

func (e *messageError) Error() string    { return e.message.String() }
func (e *messageError) Unwrap() error    { return e.cause }
func (e *messageError) Message() Message { return e.message }

// NewError returns an Error whose text is the message in English.
func NewError(code string, args ...any) error { return New(code, args...).Err() }

// Err returns the message as an Error.
func (m Message) Err() error { return &messageError{message: m} }

// Wrap puts the name of what failed before an error, and keeps its message.
func Wrap(subject string, err error) error { return &messageError{About(subject, FromError(err)), err} }

// FromError returns the message of an Error. The words of any other, and of one that was wrapped in more words, stay as they are.
func FromError(err error) Message {
	if told, ok := errors.AsType[Error](err); ok && told.Error() == err.Error() {
		return told.Message()
	}
	return Plain(fmt.Sprint(err))
}
