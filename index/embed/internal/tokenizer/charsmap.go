package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf8"
)

// charsmap is SentencePiece's table of replacements. It is stored as the size of a trie, the trie in the double-array form
// of darts-clone, and the replacements that its leaves point into, each ending with a zero byte.
type charsmap struct{ trie, replacements []byte }

func parseCharsmap(data []byte) (charsmap, error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return charsmap{}, errors.New("its table of characters is cut short")
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return charsmap{data[4:end], data[end:]}, nil
}

func (c charsmap) normalize(text string) string {
	out := make([]byte, 0, len(text))
	for text != "" {
		replacement, size := c.longest(text)
		if size == 0 {
			_, size = utf8.DecodeRuneInString(text)
			out = append(out, text[:size]...)
		}
		out, text = append(out, replacement...), text[size:]
	}
	return string(out)
}

// longest returns the replacement for the longest start of text that has one, and the size of that start.
func (c charsmap) longest(text string) (replacement []byte, size int) {
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	node := offset(c.unit(0))
	for i := 0; i < len(text) && text[i] != 0; i++ {
		node ^= uint32(text[i])
		unit := c.unit(node)
		if unit&(1<<31|0xff) != uint32(text[i]) {
			break
		}
		node ^= offset(unit)
		if unit&(1<<8) == 0 {
			continue
		}
		if at := int(c.unit(node) &^ (1 << 31)); at < len(c.replacements) {
			replacement, _, _ = bytes.Cut(c.replacements[at:], []byte{0})
			size = i + 1
		}
	}
	return replacement, size
}

func (c charsmap) unit(node uint32) uint32 {
	if node >= uint32(len(c.trie)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(c.trie[4*node:])
}
