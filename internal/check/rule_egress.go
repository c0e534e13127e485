package check

import "strings"

func egressIsLimited(r *repository, report reporter) {
	for i, host := range r.config.Worker.AllowedHosts {
		// Anyone can register a name under a suffix of one label, such as *.com.
		if strings.HasPrefix(host, "*") && strings.Count(host, ".") < 2 {
			report(Warning, r.configKeys.place("worker", "allowed_hosts", i),
				"with %q the worker can send your code to anyone, and fetch orders from anyone; list the hosts that it needs", host)
		}
	}
}
