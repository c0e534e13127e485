package redact

import (
	"bytes"
	"strings"
)

const (
	digits       = "0123456789"
	upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = digits + upper + "abcdefghijklmnopqrstuvwxyz"
	urlSafe      = alphanumeric + "-_"

	// maxToken has room for an 8192-bit RSA key.
	maxToken = 8 << 10
)

// A shape is a kind of token that can be told by its looks.
type shape struct {
	kind   string
	prefix string
	// wholeWord is for a prefix that also turns up inside ordinary words and hashes.
	wholeWord bool
	body      body
}

// A body measures what follows a prefix. The length is 0 if that is no token.
// Open means that the text ran out before the answer was certain.
type body func(text []byte) (length int, open bool)

func shapes() []*shape {
	var all []*shape
	add := func(kind string, wholeWord bool, b body, prefixes ...string) {
		for _, prefix := range prefixes {
			all = append(all, &shape{kind, prefix, wholeWord, b})
		}
	}
	add("GitHub token", false, atLeast(36, alphanumeric), "ghp_", "gho_", "ghu_", "ghs_", "ghr_")
	add("GitHub token", false, withDigit(atLeast(59, alphanumeric+"_")), "github_pat_")
	add("Anthropic key", false, atLeast(32, urlSafe), "sk-ant-")
	add("OpenAI key", true, atLeast(40, urlSafe), "sk-proj-", "sk-svcacct-", "sk-admin-")
	add("OpenAI key", false, exactly(20, alphanumeric), "T3Blbk"+"FJ") // the middle of an older key
	add("AWS key id", true, awsKeyID, "AKIA", "ASIA")
	add("Google key", true, exactly(35, urlSafe), "AIza")
	add("Google key", true, atLeast(28, urlSafe), "GOCSPX-")
	add("Google token", true, atLeast(50, urlSafe+"."), "ya29.")
	add("Slack token", false, withDigit(atLeast(24, alphanumeric+"-")), "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-")
	add("npm token", false, exactly(36, alphanumeric), "npm_")
	add("Stripe key", true, atLeast(24, alphanumeric), "sk_live_", "rk_live_")
	add("JWT", true, jwt, "eyJh", "eyJ0", "eyJr", "eyJ4", "eyJj") // {"alg, {"typ, {"kid, {"x5t, {"cty
	add("private key", false, privateKey, "-----BEGIN ")
	return all
}

// measure returns the length of the token at the start of text, which has the prefix.
func (s *shape) measure(text []byte) (length int, open bool) {
	length, open = s.body(text[len(s.prefix):min(len(text), maxToken)])
	if length > 0 {
		length += len(s.prefix)
	}
	return length, open && len(text) < maxToken
}

// continuesWord reports whether before ends inside a word. An escape such as \n or %20 ends one.
func continuesWord(before []byte) bool {
	n := len(before)
	if n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%' {
		return false
	}
	return n > 0 && strings.IndexByte(alphanumeric, before[n-1]) >= 0
}

// span counts the characters of alphabet at the start of text, up to limit.
func span(text []byte, alphabet string, limit int) int {
	text = text[:min(len(text), limit)]
	return len(text) - len(bytes.TrimLeft(text, alphabet))
}

func atLeast(least int, alphabet string) body {
	return func(text []byte) (int, bool) {
		n := span(text, alphabet, 512)
		if n < least {
			return 0, n == len(text)
		}
		return n, n == len(text)
	}
}

func exactly(want int, alphabet string) body {
	return func(text []byte) (int, bool) {
		n := span(text, alphabet, want+1)
		if n != want {
			return 0, n == len(text)
		}
		return n, n == len(text)
	}
}

// withDigit tells a token from a long name such as xoxb-your-bot-token-goes-here.
func withDigit(b body) body {
	return func(text []byte) (int, bool) {
		n, open := b(text)
		if !bytes.ContainsAny(text[:n], digits) {
			return 0, open
		}
		return n, open
	}
}

// awsKeyID lets through the ids of AWS's own manuals.
func awsKeyID(text []byte) (int, bool) {
	n, open := exactly(16, alphanumeric)(text)
	if span(text, upper+digits, n) < n || bytes.HasSuffix(text[:n], []byte("EXAMPLE")) {
		return 0, open
	}
	return n, open
}

// jwt measures the rest of a header, a JSON payload and a signature.
func jwt(text []byte) (int, bool) {
	const payloadStart, maxHeader, minSignature = ".eyJ", 512, 16
	at := span(text, urlSafe, maxHeader)
	if !bytes.HasPrefix(text[at:], []byte(payloadStart)) {
		return 0, bytes.HasPrefix([]byte(payloadStart), text[at:])
	}
	at += 1 + span(text[at+1:], urlSafe, maxToken)
	if at == len(text) || text[at] != '.' {
		return 0, at == len(text)
	}
	signature := span(text[at+1:], urlSafe, maxToken)
	at += 1 + signature
	if signature < minSignature {
		return 0, at == len(text)
	}
	return at, at == len(text)
}

// privateKey measures a PEM block up to its END line. It takes a line of key
// material to make one: a header alone is ordinary in code that reads keys.
// The gap between lines leaves room for PEM headers, quotes and log prefixes.
func privateKey(text []byte) (length int, open bool) {
	const dashes, maxLabel, minMaterial, maxGap = "-----", 32, 48, 160
	label := span(text, upper+digits+" ", maxLabel)
	if !bytes.HasPrefix(text[label:], []byte(dashes)) {
		return 0, bytes.HasPrefix([]byte(dashes), text[label:])
	}
	if !bytes.Contains(text[:label], []byte("PRIVATE KEY")) {
		return 0, false
	}
	at := label + len(dashes)
	for gapStart := at; at < len(text); {
		if at-gapStart > maxGap {
			return length, false
		}
		if bytes.HasPrefix(text[at:], []byte(dashes)) {
			if length > 0 {
				length = len(bytes.TrimRight(text[:at], "\r\n"))
			}
			return length, false
		}
		n := span(text[at:], alphanumeric+"+/=", maxToken)
		if len(bytes.Trim(text[at:at+n], "+/=")) >= minMaterial {
			length, gapStart = at+n, at+n
		}
		at += max(n, 1)
	}
	return length, true
}
