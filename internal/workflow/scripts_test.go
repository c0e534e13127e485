package workflow

import (
	"fmt"
	"testing"
)

func TestWhichFilesAStepRuns(t *testing.T) {
	for want, cases := range map[bool][][2]string{
		true: {
			{"./qa/a.sh --all", "qa/a.sh"}, {"qa/run", "qa/run"}, {"bash -eo pipefail qa/a", "qa/a"}, {". qa/a.sh", "qa/a.sh"},
			{"make\nCI=1 sudo -E timeout 5m python3.12 -W error qa/a.py | tee log", "qa/a.py"}, {"uv run --with b \\\n qa/a.py", "qa/a.py"},
			{"if ! .venv/bin/python 'qa/a.py'; then exit 1; fi", "qa/a.py"}, {"python -m qa.a", "qa/a.py"}, {"v=$(node qa/a.js)", "qa/a.js"},
			{`pwsh -File .\qa\a.ps1`, "qa/a.ps1"}, {"go run ./tools/gen", "tools/gen/main.go"}, {`sh -c "qa/a.sh b"`, "qa/a.sh"},
			{"cd qa && ./a.sh", "qa/a.sh"}, {"(cd web; make); ./a.sh", "a.sh"}, {`cd web; "$GITHUB_WORKSPACE/qa/a.sh"`, "qa/a.sh"},
			{"${{ github.workspace }}/qa/a.sh", "qa/a.sh"}, {"qa/a${{ matrix.a || 'b' }}.sh", "qa/a1.sh"}, {"$PYTHON qa/a.py", "qa/a.py"},
			{"conda run -n x python qa/a.py", "qa/a.py"}, {"npm exec tsx qa/a.ts", "qa/a.ts"}, {"python${{ matrix.v }} qa/a.py", "qa/a.py"},
			{`FLAGS="-a b" ./a.py`, "a.py"}, {`v="$(python a.py b)"`, "a.py"}, {"python <a.py", "a.py"}, {"./a.py>out", "a.py"},
			{"Rscript a.R", "a.R"}, {"cd qa; go run .", "qa/a.go"}, {"case $f in\n b) ./a.py;;\nesac", "a.py"},
			{"cat <<EOF\nb\nEOF\n./a.py\ncat <<EOF\nEOF", "a.py"}, {"bash <<EOF\npython a.py\nEOF", "a.py"}, {"(make; ./a.py)", "a.py"},
		},
		false: {
			{"pytest qa/a.py", "qa/a.py"}, {"python -m pytest qa/a.py", "qa/a.py"}, {"uv run --frozen ruff check qa/a.py", "qa/a.py"},
			{"npx eslint qa/a.js", "qa/a.js"}, {"node --test qa/a.js", "qa/a.js"}, {"shellcheck ./qa/a.sh", "qa/a.sh"},
			{"python qa/a.py qa/b.py", "qa/b.py"}, {"go test ./tools/gen", "tools/gen/main.go"}, {"# a; ./a.sh\nmake # b; ./a.sh", "a.sh"},
			{"./a.sh", "qa/a.sh"}, {"${{ matrix.command }}", "a.sh"}, {"python $FILE", "a.py"}, {"python -m", "a.py"},
			{`python "$dir/$name.py"`, "qa/a.py"}, {"python qa/$name.py", "qa/a.py"}, {"case $f in\n a.py|b.py) c;;\nesac", "a.py"},
			{"case $f in b) c;;\n # Source.\n b | a.py) c;; esac", "a.py"}, {"cat >list <<'EOF'\nb\na.py\nEOF", "a.py"},
			{"all=(\n b.py\n ./a.py\n)", "a.py"}, {"php -l A.php", "A.php"}, {"ruby -c a.rb", "a.rb"}, {"python >a.py", "a.py"},
			{"env go run ./qa", "env/a.go"}, {"go run ./$tool", "qa/a.go"}, {"npx vitest run a.ts", "a.ts"},
		},
	} {
		for _, c := range cases {
			if w := Parse("ci.yml", fmt.Appendf(nil, "jobs: {a: {steps: [{run: %q}]}}", c[0])); w.Err != nil || w.Runs(c[1]) != want {
				t.Errorf("%q runs %s: want %t (%v)", c[0], c[1], want, w.Err)
			}
		}
	}
}

func TestWhereAStepRuns(t *testing.T) {
	const inQA, inWeb = "defaults: {run: {working-directory: qa}}", "defaults: {run: {working-directory: web}}"
	for text, want := range map[string]bool{
		"jobs: {a: {steps: [{run: ./a.sh, working-directory: ./qa/}]}}":                              true,
		"jobs: {a: {steps: [{run: ./a.sh, working-directory: '${{ matrix.folder }}'}]}}":             true,
		"jobs: {a: {steps: [{run: ../qa/a.sh, working-directory: web}]}}":                            true,
		"jobs: {a: {steps: [{run: qa/a.sh, working-directory: web}]}}":                               false,
		inQA + "\njobs: {a: {steps: [{run: ./a.sh}]}}":                                               true,
		inWeb + "\njobs: {a: {" + inQA + ", steps: [{run: ./a.sh}]}}":                                true,
		"jobs: {a: {" + inQA + ", steps: [{run: ./a.sh, working-directory: web}]}}":                  false,
		"jobs: {a: {steps: [{uses: actions/checkout@v4, with: {path: main}}, {run: main/qa/a.sh}]}}": true,
		"jobs: {a: {steps: [{uses: acme/retry@v1, with: {command: qa/a.sh}}]}}":                      true,
		"on: {push: {paths: [qa/a.sh]}}":                                                             false,
		"jobs: [ cannot be parsed, a.sh":                                                             true,
		"jobs: [ cannot be parsed":                                                                   false,
	} {
		if Parse("ci.yml", []byte(text)).Runs("qa/a.sh") != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
