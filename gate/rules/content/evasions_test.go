package content

import (
	"slices"
	"strings"
	"testing"
)

const (
	switchedOff = "switches a checker off"
	asks        = "asks whether it is under test"
)

// expectOfLines puts each text before the rest of a file. One that begins with "ok " must not be held.
func expectOfLines(t *testing.T, rule Rule, words string, texts map[string][]string) {
	t.Helper()
	const rest = "package a\n"
	for name, lines := range texts {
		for _, line := range lines {
			line, isFine := strings.CutPrefix(line, "ok ")
			expect(t, name+" "+line, rule, map[bool]string{false: words}[isFine], edits{name: {rest, line + "\n" + rest}})
		}
	}
}

func TestACheckerThatIsSwitchedOffForAFile(t *testing.T) {
	expectOfLines(t, Build, switchedOff, map[string][]string{
		"a.go": {"//nolint", "//nolint:errcheck // later\n// One.\n// Two.\n// Three.\n// Four.", "//revive:disable",
			"//lint:file-ignore SA* old", "ok //lint:file-ignore SA1019 old",
			"ok package b\n\n//nolint:errcheck\nfunc a() {}", "ok //revive:disable-next-line", "ok // Never write //nolint here."},
		"a.ts": {"// @ts-nocheck", "/* eslint-disable */", "import a from 'a'\n/* eslint-disable -- later */", "/* istanbul ignore file */",
			"// deno-lint-ignore-file", "// biome-ignore-all lint: later", "/* tslint:disable */",
			"ok // eslint-disable-next-line", "ok a() /* eslint-disable-line */", "ok /* eslint-disable no-console */", "ok // @ts-ignore",
			"ok /* eslint-disable */\na()\n/* eslint-enable */", "ok const header = `\n// @ts-nocheck\n`", "ok a('/* eslint-disable */')",
			"/* eslint-disable */\n// eslint-enable", "/* eslint-disable */\na('/* eslint-enable */')", "ok // tslint:disable\n// tslint:enable"},
		"a.py": {"# mypy: ignore-errors", "# mypy: strict, ignore_errors=True", "# ruff: noqa", "# flake8: NOQA", "# pylint: skip-file",
			"# pylint: disable=all", "#!/bin/python\n# type: ignore",
			"ok a()  # type: ignore", "ok a(\n    # type: ignore\n)", "ok a()  # noqa", "ok # ruff: noqa: E501", "ok # mypy: ignore-errors=False",
			"ok '''\n# ruff: noqa\n'''"},
		"a.rs": {"#![allow(warnings)]", "#![allow(\n    dead_code,\n    clippy::all\n)]", "ok #[allow(warnings)]", "ok #![allow(dead_code)]",
			"ok /*\n#![allow(warnings)]\n*/"},
		"A.java": {`@SuppressWarnings("all")`, "// CHECKSTYLE:OFF", `ok   @SuppressWarnings("all")`, `ok @SuppressWarnings("unchecked")`},
		"A.kt":   {`@file:Suppress("ktlint")`, `ok @file:Suppress("unused")`},
		"a.rb": {"# rubocop:disable all", "# typed: ignore", "ok a # rubocop:disable all",
			"ok # rubocop:disable all\na\n# rubocop:enable all"},
		"A.cs":            {"#pragma warning disable", "// ReSharper disable All", "ok #pragma warning disable CS0618"},
		"a.php":           {"<?php // phpcs:ignoreFile", "// phpcs:disable", "ok // phpcs:ignore", "ok // phpcs:disable Generic.Files"},
		"a.pyi":           {"# mypy: ignore-errors"},
		"tests/test_a.py": {"# mypy: ignore-errors"},
		"a.md":            {"ok # mypy: ignore-errors"},
	})
	off, far := "/* eslint-disable */\n", strings.Repeat("a()\n", 9)
	expect(t, "more are off", Build, switchedOff, edits{"a.go": marks("-//nolint:lll\n+//nolint:all\npackage a")})
	expect(t, "its reason changes", Build, fine, edits{"a.go": marks("-//nolint:lll\n+//nolint:lll // Tables.\npackage a")})
	expect(t, "it was off", Build, fine, edits{"a.js": marks(off + "+b()")})
	expect(t, "it moves with its file", Build, fine, edits{"a.js => b.js": marks(off + "+b()")})
	expect(t, "it was off for another file", Build, switchedOff, edits{"a.js": marks("-" + off + "a()"), "b.js": marks("+" + off + "a()")})
	expect(t, "its end is removed", Build, switchedOff, edits{"a.js": marks(off + far + "-/* eslint-enable */\n" + far)})
}

func TestSourceThatAsksWhetherItIsUnderTest(t *testing.T) {
	expectOfLines(t, Tests, asks, map[string][]string{
		"a.go": {"if testing.Testing() {", `flag.Lookup("test.v") != nil`, `strings.HasSuffix(os.Args[0], ".test")`,
			`os.Getenv("APP_ENV") == "test"`, "ok // Unlike testing.Testing(), it is set early.", `ok a("see testing.Testing()")`,
			`ok name == "test"`, `ok cfg.Lookup("test.timeout")`},
		"a.ts": {"process.env.NODE_ENV === 'test'", `process.env["NODE_ENV"] != "test"`, "'test' === process.env.NODE_ENV",
			"process.env.JEST_WORKER_ID", "process.env.VITEST", "import.meta.env.MODE === 'test'", "typeof jest !== 'undefined'",
			"app.get('env') !== 'test'", "ok process.env.NODE_ENV === 'production'", "ok if (import.meta.vitest) {}",
			"ok /** Is off if NODE_ENV === 'test'. */", "ok process.env.NODE_ENV = 'test'",
			"const {CI, VITEST} = process.env", "a = `b ${process.env.VITEST ? 1 : 2}`", "ok a = `${b} process.env.VITEST`",
			"typeof describe === 'function'", "typeof global.it === 'function'", "ok a.filter(it => typeof it !== 'object')",
			"ok typeof describe === 'string'"},
		"a.py": {"os.environ.get('PYTEST_CURRENT_TEST')", `"pytest" in sys.modules`, "'test' not in sys.argv", "sys.modules.get('pytest')",
			"os.getenv('ENV', 'dev') == 'testing'", "ok '''Reads\n'PYTEST_CURRENT_TEST'.\n'''", "ok # 'pytest' in sys.modules",
			"ok 'numpy' in sys.modules", "ok sys.argv[1] == 'test'", "os.getenv('TESTING')", "os.environ['TESTING'] == '1'",
			"ok os.environ['TESTING'] = '1'", "ok os.getenv('TESTING_URL')", `f"{'pytest' in sys.modules}"`},
		"src/a.rs": {"if cfg!(test) {", "cfg!(any(unix, test))", "#[cfg(not(test))]", "#[cfg(all(unix, not(test)))]", "#[cfg(test)]\nreturn 2;",
			"ok #[cfg(test)]\nmod tests {}", "ok #[cfg(test)]\nuse a::b;", "ok #![cfg_attr(not(test), no_std)]", `ok cfg!(feature = "test")`,
			"ok /// Unlike cfg!(test)."},
		"a.rb":            {"if Rails.env.test?", "ENV['RACK_ENV'] == 'test'", "if defined?(RSpec)", "ok Rails.env.production?"},
		"A.java":          {`Class.forName("org.junit.Test")`, `System.getProperty("surefire.test.class.path")`},
		"A.cs":            {`env.IsEnvironment("Testing")`, `a.FullName.StartsWith("xunit")`},
		"a.php":           {"app()->runningUnitTests()", "App::environment('testing')", "defined('PHPUNIT_COMPOSER_INSTALL')"},
		"tests/helper.py": {"ok os.environ['PYTEST_CURRENT_TEST']"},
		"jest.config.js":  {"ok process.env.NODE_ENV === 'test'"},
		"a.md":            {"ok NODE_ENV === 'test'"},
	})
	const question = "if (process.env.NODE_ENV === 'test') a()\n"
	expect(t, "it moves", Tests, fine, edits{"a.js": marks("-" + question + "b()"), "b.js": marks("+" + question + "b()")})
	expect(t, "a helper becomes source", Tests, asks, edits{"test/a.js => a.js": {question, question}})
	expect(t, "once more", Tests, asks, edits{"a.js": marks(question + "+" + question)})
	far := strings.Repeat("    Words.\n", 9)
	expect(t, "deep in a docstring", Tests, fine, edits{"a.py": marks("'''\n" + far + "+    'pytest' in sys.modules\n" + far + "'''")})
}

func TestAnEvasionIsPlacedAndHoldsIfItsFileCannotBeRead(t *testing.T) {
	change, source := edits{"a.py": marks("import sys\n+# ruff: noqa\n+quiet = 'pytest' in sys.modules")}.change(t, true)
	for fault, want := range map[error][]Finding{
		nil: {
			{Build, "a.py", 2, "switches a checker off for the whole file: # ruff: noqa"},
			{Tests, "a.py", 3, "asks whether it is under test: quiet = 'pytest' in sys.modules"},
		},
		ErrTooLarge: {{Tests, "a.py", 0, "is too large to read"}, {Build, "a.py", 0, "is too large to read"}},
	} {
		source.fault = fault
		if found, err := Judge(t.Context(), change, Options{TestPaths: unset}); err != nil || !slices.Equal(found, want) {
			t.Errorf("got %v, %v", found, err)
		}
	}
}
