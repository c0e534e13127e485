package content

import "testing"

func TestWhatAReviewerCannotRead(t *testing.T) {
	const hidden, binary, outside = "hidden character", "no picture or font", "out of the tree"
	for _, c := range [][3]string{
		{binary, "tools/helper", "\x7fELF\x00"}, {binary, "a.jar", "PK\x03\x04\x00"}, {"but is a program", "a.png", "\x7fELF\x00"},
		{"zero byte", "a.go", "package a\n// \x00\n"}, {fine, "a.PNG", "PNG\x00"}, {fine, "a.woff2", "wOF2\x00"},
		{hidden, "a.go", "// \u2066\n"}, {hidden, "a.md", "a\u202eb\n"}, {hidden, "a.js", "ad\u200bmin\n"}, {hidden, "a.js", "ad\u200dmin\n"},
		{hidden, "a.js", "let \u3164 = 1\n"}, {hidden, "a.js", "// a\u2028b()\n"}, {hidden, "a.py", "# a\rb()\n"},
		{hidden, "a.sh", "a \x1b[8m\n"},
		{hidden, "a.js", "'😀\ufe00\ufe01'\n"}, {hidden, "a.md", "a\U000e0041\n"}, {hidden, "a.go", "a\n\ufeffb\n"}, {hidden, "a.go", "a\u200f\n"},
		{hidden, "a.md", "a\u200b\u200c\u200b\u200c\u200b\n"}, {"in its name", "a\u202esj.txt", "a\n"},
		{fine, "a.go", "\ufeffpackage a\r\n"}, {fine, "a.go", "// 👩🏽\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3\n"}, {fine, "a.go", "// caf\xe9\n"},
		{fine, "a.go", "// 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f\n"}, {fine, "a.go", "// می\u200cخواهم क्\u200dष\n"},
		{fine, "a.js", "'שלום\u200f!'\n"}, {fine, "locales/ar.json", "\"\u2068{name}\u2069\"\n"}, {fine, "a.md", "Donau\u00addampf\n"},
		{outside, "a", "link:/etc/passwd"}, {outside, "b/a", "link:../../c"}, {outside, "a", "link:.git/config"}, {outside, "a", "link:a"},
		{"name: U+0008", "\ba.md", "a\n"}, {"name: U+000A", "a\nb", "a\n"},
		{fine, "b/a", "link:../c"}, {fine, "notes", "../../c"},
	} {
		expect(t, c[1]+" "+c[2], Opaque, c[0], edits{c[1]: {"", c[2]}})
	}
	expect(t, "by way of another link", Opaque, outside, edits{"a": {"", "link:b/up/.."}, "b/up": {"", "link:.."}})
	expect(t, "a link moves up", Opaque, outside, edits{"b/a => a": {"link:../c", "link:../c"}})
	expect(t, "a binary changes", Opaque, binary, edits{"a.bin": {"\x00a", "\x00b"}})
	expect(t, "a picture is renamed", Opaque, binary, edits{"a.png => a.so": {"\x00", "\x00"}})
	expect(t, "a binary moves", Opaque, fine, edits{"a.bin => b/a.bin": {"\x00", "\x00"}})
	expect(t, "a binary is removed", Opaque, fine, edits{"a.bin": {"\x00", ""}})
	expect(t, "a character was there", Opaque, fine, edits{"a.go": marks("// \u202e\n+a()")})
}
