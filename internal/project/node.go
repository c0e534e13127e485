package project

func planNode(f folder) {
	f.need("node", "")
	if f.has("package-lock.json") {
		f.install("npm ci", "npm ci --no-audit --no-fund")
	} else {
		f.install("npm install", "npm install --no-package-lock --no-audit --no-fund")
	}
	f.test("npm test", "npm test")
}
