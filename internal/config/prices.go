package config

import (
	"cmp"
	"errors"
	"strings"

	"github.com/org/autoducks-action/internal/command"
)

const leastPerMillionTokens, mostPerMillionTokens = 0.001, 10_000

// Price is in US dollars for a million tokens.
type Price struct{ Input, Output, CacheRead float64 }

func prices(field *map[string]Price) shape {
	return table(field, `{ "MODEL": { "input": 3, "output": 15 } }`, pricedModel, func(price *Price) shape {
		return strict(
			key{name: "input", shape: optional(amount(&price.Input, mostPerMillionTokens))},
			key{name: "output", shape: optional(amount(&price.Output, mostPerMillionTokens))},
			key{name: "cache_read", shape: optional(amount(&price.CacheRead, mostPerMillionTokens))},
		).then(func(n node) {
			if price.Input == 0 || price.Output == 0 {
				n.failf(`needs both "input" and "output", in US dollars for a million tokens`)
			} else if min(price.Input, price.Output) < leastPerMillionTokens { // No budget would ever run out.
				n.failf("looks like the price of one token; give that of a million, %g or more", leastPerMillionTokens)
			}
			price.CacheRead = cmp.Or(price.CacheRead, price.Input)
		})
	})
}

// pricedModel takes any id, since a gateway may answer with a name of its own.
func pricedModel(id string) (string, error) {
	if id = strings.ToLower(strings.TrimSpace(id)); id == "" || command.IsAlias(id) || strings.ContainsAny(id, " *,") {
		return "", errors.New("is no model's id; write the full one, such as claude-sonnet-5-6")
	}
	return id, nil
}
