package worker

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

var (
	ownEdit  = flag.String("edit", "sed -i 's/n + 1/n + 2/' part30/part.go", "the change that BenchmarkFirstBuild reviews")
	ownBuild = flag.String("build", "go test -count=1 -run='^$' ./...", "the command that BenchmarkFirstBuild times")
)

// generatedModule has 30 packages with tests, each of which imports another.
const generatedModule = `printf 'module pond\ngo 1.22\n' > go.mod; mkdir part0; echo 'package part0' > part0/part.go
for i in {1..30}; do
	mkdir part$i
	{
		echo "package part$i; import (\"encoding/json\"; \"fmt\"; _ \"pond/part$((i / 2))\"); func Sum(n int) int { return n + 1 }"
		for j in {1..100}; do
			echo "type T$j struct{ A, B string }"
			echo "func (t T$j) Show() string { b, err := json.Marshal(t); return fmt.Sprint(b, err, Sum($j)) }"
		done
	} > part$i/part.go
	echo "package part$i; import \"testing\"; func TestSum(t *testing.T) { t.Log(Sum(1)) }" > part$i/part_test.go
done`

// BenchmarkFirstBuild gives the processor time of one command that builds a change: "first" in a new reviewer's sandbox, "warm" in one
// that has run the command on the base, and "cold" where set-up built nothing. "same-first" and "same-warm" are two runs on the base.
// "base" is opening the developer, which builds the base, and "open" is opening a reviewer, which copies that build.
func BenchmarkFirstBuild(b *testing.B) {
	files := generatedModule
	if *ownProject != "" {
		files = fmt.Sprintf("git rm -qr .; git -C %q archive HEAD | tar -x", *ownProject)
	}
	p := newBuildingPond(b, testkit.GoChannel(b), "{}", files)
	if *ownProject != "" {
		p.options.Env = machinesRegistries()
		p.restart()
	}
	seconds := map[string][]float64{}
	timed := func(unit string, work func()) {
		used := processorTime()
		work()
		seconds[unit] = append(seconds[unit], (processorTime() - used).Seconds())
	}
	change, ws := p.commit(*ownEdit), (*workspace)(nil)
	build := func() { p.in(ws, *ownBuild) }

	ws = p.reviewer(change)
	timed("cold", build)
	p.must(ws.Close())
	p.must(p.trash.deletions.Wait())
	timed("base", func() { p.developer() })
	for b.Loop() {
		p.must(p.trash.deletions.Wait())
		timed("open", func() { ws = p.reviewer(change) })
		timed("first", build)
		p.must(ws.Close())
		ws = p.reviewer(p.base)
		p.must(p.trash.deletions.Wait())
		timed("same-first", build)
		timed("same-warm", build)
		p.in(ws, "git read-tree --reset -u "+change)
		timed("warm", build)
		p.must(ws.Close())
	}
	median := func(unit string) float64 { return slices.Sorted(slices.Values(seconds[unit]))[len(seconds[unit])/2] }
	for unit := range seconds {
		b.ReportMetric(median(unit), unit+"-cpu-s")
	}
	b.ReportMetric(median("first")/median("warm"), "first/warm")
	b.ReportMetric(median("same-first")/median("same-warm"), "same-first/warm")
	b.ReportMetric(0, "ns/op")
	if notes := p.setup.Report.Notes; notes != nil {
		b.Errorf("%q\n%s", notes, p.log)
	}
}
