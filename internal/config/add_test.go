package config_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/autoducks-action/internal/config"
)

var withholdLow = config.Setting{Block: "review", Key: "withhold_at", Value: `"low"`}

func TestAddChangesNoOtherByte(t *testing.T) {
	spell := strings.NewReplacer("BLOCK", `"review": {"withhold_at": "low"}`, "KEY", `"withhold_at": "low"`)
	// What stands between < and > is added.
	for _, sample := range []string{
		`{<BLOCK>}`,
		`{"command": "q"<, BLOCK>}`,
		`{ "review": { "auto": true<, KEY> } } // no line end`,
		"{<\n  BLOCK>\n}\n",
		"// top\n{\n    \"command\": \"q\"<,> // why \n    // more<\n    BLOCK>\n\n}\n",
		"{\n\t\"review\": {\n\t\t\"auto\": true, /* a } */<\n\t\tKEY,>\n\t},\n}",
		"{\n\t\"review\": { // none yet<\n\t\tKEY>\n\t}\n}",
		"\uFEFF{\r\n  \"start_label\": \"größer\"<,> // é<\r\n  BLOCK>\r\n}\r\n",
		"{\r  \"command\": \"q\"<,> // caf\xe9<\r  BLOCK>\r}\r",
		"{\n  // \"review\": {\"withhold_at\": \"none\"}<\n  BLOCK>\n}",
		`{"revie\u0077": {<KEY>}}`,
	} {
		var before, want string
		for i, part := range strings.Split(strings.ReplaceAll(spell.Replace(sample), ">", "<"), "<") {
			if want += part; i%2 == 0 {
				before += part
			}
		}
		got, err := config.Add([]byte(before), withholdLow)
		if parsed, _, invalid := config.Parse(got, nil); err != nil || invalid != nil || string(got) != want ||
			parsed.Review.WithholdAt != "low" {
			t.Errorf("got  %q (%v, %v)\nwant %q", got, err, invalid, want)
		}
	}
}

func TestNullAndEmptyTextSetNothing(t *testing.T) {
	for before, want := range map[string]string{
		`{"review": {"withhold_at": null /* ? */ }}`: `{"review": {"withhold_at": "low" /* ? */ }}`,
		`{"review": {"withhold_at": ""}}`:            `{"review": {"withhold_at": "low"}}`,
		`{"review": null}`:                           `{"review": {"withhold_at": "low"}}`,
	} {
		got, err := config.Add([]byte(before), withholdLow)
		wasSet, isSet := config.Sets([]byte(before), "review", "withhold_at"), config.Sets(got, "review", "withhold_at")
		if err != nil || string(got) != want || wasSet || !isSet {
			t.Errorf("%s: got %s, %v", before, got, err)
		}
	}
}

func TestAddKeepsUTF16(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		before, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("{} // 🦆")
		want, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(`{"review": {"withhold_at": "low"}} // 🦆`)
		if got, err := config.Add([]byte(before), withholdLow); err != nil || string(got) != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
