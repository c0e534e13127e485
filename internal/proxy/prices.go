package proxy

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/lazy"
)

// dearRegion is the region in which inference costs a tenth more.
const dearRegion = "us"

// price is in US dollars for a million tokens.
type price struct{ input, output, cacheRead float64 }

func (p price) atLeast(other price) price {
	return price{max(p.input, other.input), max(p.output, other.output), max(p.cacheRead, other.cacheRead)}
}

// A catalog is one vendor's list prices.
type catalog struct {
	models  map[string]price
	dearest price // is charged for a model of no known family
}

// This model costs a fifth of its price in the table while its input is short.
const cheapWhenShort, shortInput = "claude-haiku-5-5", 100_000

// anthropicPrices is tested against what the pinned Claude Code says that each model costs.
func anthropicPrices() catalog {
	return catalog{dearest: price{15, 75, 1.5}, models: map[string]price{
		"claude-fable-5-2":  {8, 40, 0.2},
		"claude-fable-5-1":  {10, 50, 0.25},
		"claude-fable-5":    {10, 50, 1},
		"claude-mythos-5-2": {8, 40, 0.2},
		"claude-mythos-5-1": {10, 50, 0.25},
		"claude-mythos-5":   {10, 50, 1},
		"claude-opus-5-6":   {4, 20, 0.2},
		"claude-opus-5-5":   {4, 20, 0.2},
		"claude-opus-5":     {5, 25, 0.5},
		"claude-opus-4-8":   {5, 25, 0.5},
		"claude-opus-4-7":   {5, 25, 0.5},
		"claude-opus-4-6":   {5, 25, 0.5},
		"claude-opus-4-5":   {5, 25, 0.5},
		"claude-sonnet-5-6": {2, 10, 0.1},
		"claude-sonnet-5-5": {2, 10, 0.1},
		"claude-sonnet-5":   {2, 10, 0.2},
		"claude-sonnet-4-6": {3, 15, 0.3},
		"claude-sonnet-4-5": {3, 15, 0.3},
		"claude-haiku-5-5":  {0.5, 2.5, 0.05},
		"claude-haiku-4-5":  {1, 5, 0.1},
	}}
}

func openAIPrices() catalog {
	return catalog{dearest: price{30, 180, 30}, models: map[string]price{
		"gpt-6.3-astra": {8, 40, 0.4},
		"gpt-6.2-astra": {8, 40, 0.4},
		"gpt-6-astra":   {10, 50, 1},
		"gpt-6.2-sol":   {2, 10, 0.1},
		"gpt-6.1-sol":   {2, 10, 0.1},
		"gpt-6-sol":     {2, 10, 0.2},
		"gpt-5.6-sol":   {4, 20, 0.4},
		"gpt-6.1-terra": {1, 5, 0.05},
		"gpt-5.6-terra": {2, 12, 0.2},
		"gpt-6-luna":    {0.1, 0.5, 0.01},
		"gpt-5.6-luna":  {0.2, 1.2, 0.02},
		"gpt-5.5":       {5, 30, 0.5},
		"gpt-5.4":       {2.5, 15, 0.25},
		"gpt-5.2":       {1.75, 14, 0.175},
		"gpt-5.4-mini":  {0.75, 4.5, 0.075},
		"gpt-5.3-codex": {1.75, 14, 0.175},
		"o1-pro":        {150, 600, 150}, // the one model that costs more than the pro models
	}}
}

// guess gives a new model the dearest price of its family. One that is older than all of the family gets no such guess,
// since some old models cost several times as much.
func (c catalog) guess(model string) price {
	family, version := splitVersion(path.Base(model))
	var dearest price
	isNew := false
	for id, listed := range c.models {
		if itsFamily, itsVersion := splitVersion(id); itsFamily == family {
			dearest, isNew = dearest.atLeast(listed), isNew || slices.Compare(version, itsVersion) >= 0
		}
	}
	if !isNew {
		return c.dearest
	}
	return dearest
}

// splitVersion turns gpt-6.2-sol into "gptsol" and 6, 2.
func splitVersion(model string) (family string, version []int) {
	for part := range strings.SplitSeq(strings.ReplaceAll(model, ".", "-"), "-") {
		if number, err := strconv.Atoi(part); err == nil {
			version = append(version, number)
		} else if part != "preview" && part != "latest" {
			family += part
		}
	}
	return family, version
}

// priceList puts the maintainer's own prices before the vendor's.
type priceList struct {
	own map[string]config.Price
	catalog
}

func (l priceList) priceOf(model string, inputTokens int) (_ price, known bool) {
	model = strings.ToLower(model)
	plain := withoutDate(withoutCloud(model))
	if own := cmp.Or(l.own[model], l.own[withoutDate(model)], l.own[withoutCloud(model)], l.own[plain]); own.Input > 0 {
		return price{own.Input, own.Output, own.CacheRead}, true
	}
	var dearest price
	for id, own := range l.own { // The maintainer may have written a cloud's id, or a date that the CLI leaves out.
		if isOneModel(withoutCloud(id), withoutCloud(model)) {
			dearest = dearest.atLeast(price{own.Input, own.Output, own.CacheRead})
		}
	}
	switch listed, isListed := l.models[plain]; {
	case dearest.input > 0:
		return dearest, true
	case plain == cheapWhenShort && inputTokens <= shortInput:
		return price{listed.input / 5, listed.output / 5, listed.cacheRead / 5}, true
	case isListed:
		return listed, true
	}
	return l.guess(plain), false
}

// isOneModel treats two dated versions of a model as different, since their prices may differ.
func isOneModel(a, b string) bool { return a == b || withoutDate(a) == b || a == withoutDate(b) }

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
func (l priceList) costOf(used usage, model string) float64 {
	at := func(model string, used usage) float64 {
		price, _ := l.priceOf(model, used.allInput())
		return price.of(used)
	}
	var byPasses float64
	for _, pass := range used.Passes {
		byPasses += at(cmp.Or(pass.Model, model), pass.usage)
	}
	cost := max(at(model, used), byPasses)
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
