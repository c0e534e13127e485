package proxy

import (
	"cmp"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/lazy"
)

// dearRegion is the region in which inference costs a tenth more.
const dearRegion = "us"

// price is in US dollars for a million tokens.
type price struct{ input, output, cacheRead float64 }

// priceList is the maintainer's own prices.
type priceList map[string]config.Price

func (l priceList) priceOf(model string, listPrice func(string) price) price {
	model = strings.ToLower(model)
	if own := cmp.Or(l[model], l[withoutDate(model)], l[withoutCloud(model)], l[withoutDate(withoutCloud(model))]); own.Input > 0 {
		return price{own.Input, own.Output, own.CacheRead}
	}
	var dearest price
	for id, own := range l { // The maintainer may have written a cloud's id, or a date that the CLI leaves out.
		if isOneModel(withoutCloud(id), withoutCloud(model)) {
			dearest = price{max(dearest.input, own.Input), max(dearest.output, own.Output), max(dearest.cacheRead, own.CacheRead)}
		}
	}
	return cmp.Or(dearest, listPrice(withoutDate(withoutCloud(model))))
}

// isOneModel treats two dated versions of a model as different, since their prices may differ.
func isOneModel(a, b string) bool { return a == b || withoutDate(a) == b || a == withoutDate(b) }

// anthropicPrice gives a model's list price, and the dearest one for a model that it does not know.
// Where a price has tiers, it gives the upper one.
func anthropicPrice(model string) price {
	switch model {
	case "claude-fable-5-2":
		return price{8, 40, 0.2}
	case "claude-fable-5-1", "claude-mythos-5-1":
		return price{10, 50, 0.25}
	case "claude-fable-5", "claude-mythos-5":
		return price{10, 50, 1}
	case "claude-opus-5-6", "claude-opus-5-5":
		return price{4, 20, 0.2}
	case "claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6", "claude-opus-4-5":
		return price{5, 25, 0.5}
	case "claude-sonnet-5-6":
		return price{2, 10, 0.1}
	case "claude-sonnet-5-5", "claude-sonnet-5":
		return price{2, 10, 0.2}
	case "claude-sonnet-4-6", "claude-sonnet-4-5":
		return price{3, 15, 0.3}
	case "claude-haiku-5-5":
		return price{0.5, 2.5, 0.05}
	case "claude-haiku-4-5":
		return price{1, 5, 0.1}
	}
	return price{15, 75, 1.5}
}

// openAIPrice gives a model's list price, and that of the pro models for one that it does not know.
func openAIPrice(model string) price {
	switch model {
	case "gpt-6.3-astra", "gpt-6.2-astra":
		return price{8, 40, 0.4}
	case "gpt-6-astra":
		return price{10, 50, 1}
	case "gpt-6.2-sol", "gpt-6.1-sol":
		return price{2, 10, 0.1}
	case "gpt-6-sol":
		return price{2, 10, 0.2}
	case "gpt-6.1-terra":
		return price{1, 5, 0.05}
	case "gpt-6-luna":
		return price{0.1, 0.5, 0.01}
	case "gpt-5.6-sol":
		return price{4, 20, 0.4}
	case "gpt-5.6-terra":
		return price{2, 12, 0.2}
	case "gpt-5.6-luna":
		return price{0.2, 1.2, 0.02}
	case "gpt-5.5":
		return price{5, 30, 0.5}
	case "gpt-5.4":
		return price{2.5, 15, 0.25}
	case "gpt-5.4-mini":
		return price{0.75, 4.5, 0.075}
	case "gpt-5.3-codex", "gpt-5.2":
		return price{1.75, 14, 0.175}
	case "o1-pro": // the one model that is dearer still
		return price{150, 600, 150}
	}
	return price{30, 180, 30}
}

// withoutCloud turns Bedrock's us.anthropic.claude-x-20250929-v1:0 and Vertex's claude-x@20250929 into claude-x-20250929,
// and a gateway's openai/gpt-x into gpt-x.
func withoutCloud(model string) string {
	if _, own, onBedrock := strings.Cut(model, "anthropic."); onBedrock {
		return strings.TrimSuffix(strings.TrimSuffix(own, ":0"), "-v1")
	}
	return strings.Replace(strings.TrimPrefix(model, "openai/"), "@", "-", 1)
}

var snapshotDate = lazy.Regexp(`-20\d\d-?\d\d-?\d\d$`)

func withoutDate(model string) string { return snapshotDate().ReplaceAllString(model, "") }

// costOf prices a reply by its counts or by its passes, whichever comes to more.
func (l priceList) costOf(used usage, model string, listPrice func(string) price) float64 {
	var byPasses float64
	for _, pass := range used.Passes {
		byPasses += l.priceOf(cmp.Or(pass.Model, model), listPrice).of(pass.usage)
	}
	cost := max(l.priceOf(model, listPrice).of(used), byPasses)
	if used.Region == dearRegion {
		cost *= 1.1
	}
	return cost
}

func (p price) of(used usage) float64 {
	const (
		cacheWriteFactor  = 1.25
		hourlyWriteFactor = 2
		perSearch         = 0.01
	)
	count := func(n int) float64 { return float64(max(n, 0)) }
	input := count(used.Input) + cacheWriteFactor*count(used.CacheWrite) + (hourlyWriteFactor-cacheWriteFactor)*count(used.Cache.ForAnHour)
	tokens := p.input*input + p.cacheRead*count(used.CacheRead) + p.output*count(used.Output)
	return tokens/1e6 + perSearch*count(used.ServerTools.Searches)
}
