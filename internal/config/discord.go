package config

import (
	"strconv"
	"strings"
)

// discordID reads the digits as they are written: an id has more of them than a float keeps.
func discordID(field *string) shape {
	return shape{kind: "id", schema: schema{"type": []string{"string", "integer"}}, initial: *field, read: func(n node) {
		literal, ok := n.literal(`"0`)
		id, err := strconv.ParseUint(strings.TrimSpace(literal.String()), 10, 64)
		if !ok || err != nil {
			n.failf("must be a Discord id, all digits; turn on Developer Mode in Discord and use Copy ID")
			return
		}
		*field = strconv.FormatUint(id, 10)
	}}
}

// channelID may be null or "", as in a config that has Discord switched off.
func channelID(field *string) shape {
	id := discordID(field)
	read := id.read
	id.read = func(n node) {
		if !n.isUnset() {
			read(n)
		}
	}
	return id
}

// replyAuthors fails closed without stopping the sweep: one bad entry empties the list.
func replyAuthors(field *[]string) shape {
	ids := list(field, discordID)
	read := ids.read
	ids.read = func(n node) {
		apart := &findings{text: n.findings.text}
		if read(node{n.value, n.key, apart}); len(apart.mistakes) > 0 {
			*field = nil
			first := apart.mistakes[0]
			first.Message += " (until then no Discord reply counts)"
			n.findings.warnings = append(n.findings.warnings, first)
		}
	}
	return ids
}
