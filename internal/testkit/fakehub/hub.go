// Package fakehub is a stateful stand-in for GitHub: one repository, its REST API and real git, on loopback.
//
// A Hub's methods set the scene and inspect it; they check no permission and are not logged as requests.
// Those that may run git return an error. The others panic when given an issue or comment that does not exist.
// Git starts on first use, so a hub that holds only issues and synthetic pull requests never runs it.
package fakehub

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

// Options describes the repository. The zero value is the organization repository acme/pond.
type Options struct {
	Owner, Name   string
	DefaultBranch string            // "main" when empty
	Personal      bool              // Owner is a person, and so an admin
	Files         map[string]string // the default branch's first commit
	Borrowed      *Borrowed         // history for the default branch, which then starts without Files
	NoListener    bool              // serve only through ServeHTTP and Client
	Terse         bool              // leave out the links that nothing follows, which are most of a reply
}

// Settings are the switches that Configure changes.
type Settings struct {
	Private                           bool // says so in replies and events; it hides nothing
	NoSquash, NoMergeCommit, NoRebase bool
	NoDrafts, NoIssues                bool
	ActionsCannotCreatePulls          bool
	DeleteBranchOnMerge               bool
	NoSigning                         bool          // an Enterprise Server without web commit signing
	SlowUpdates                       bool          // an update of a branch waits for FinishUpdate
	Latency                           time.Duration // added to each request
	MaxPerPage                        int           // 100 when zero; lower it to force paging

	// ShowRenames changes what one read of a timeline gets. It must not call the hub.
	ShowRenames func(renames []any) []any
}

// Hub is one fake GitHub. It is safe for concurrent use.
type Hub struct {
	// URL is both the API's and the server's address. The API also answers at URL/api/v3.
	URL string
	// Owner and Name identify the repository; Repo is "Owner/Name".
	Owner, Name, Repo string
	DefaultBranch     string

	personal bool
	terse    bool
	server   *http.Server
	routes   []route
	closed   chan struct{}

	mu       sync.Mutex
	settings Settings
	now      time.Time
	lastID   int64

	people map[string]*Person
	tokens map[string]Token
	teams  map[string]map[string]string

	installation *Installation
	appTokens    []AppToken

	issues   []*issue
	labels   map[string]string // descriptions, by name in lower case
	comments map[int64]*Comment
	hidden   map[string]bool // by node id
	merges   []Merge
	lfs      map[string][]byte // by object id

	rules      map[string]Rules
	checks     map[string][]CheckRun
	statuses   map[string][]Status
	runs       []WorkflowRun
	dispatches []Dispatch

	disabledWorkflows []string
	reviewers         map[string]string // by environment

	discord discordState

	borrowed *Borrowed
	lender   *lender // nil until a borrowed object is read

	gitDir    string
	seed      map[string]string // the default branch's files until git starts
	refs      map[string]string
	branches  map[string]string
	synthetic map[string]string               // branches that git does not know
	listings  map[string]map[string]treeEntry // by commit
	answers   map[string]string               // what git printed, by its arguments

	history history

	requests      []Request
	recording     *Recording
	arrived       int
	faults        []*armedFault
	before, after func(Request)
	allowance     int
	renewal       time.Time // of the allowance; always an hour away when zero
}

// Start makes a hub. Close it when done.
func Start(o Options) (*Hub, error) {
	h := &Hub{
		URL:           "http://fakehub.invalid",
		Owner:         cmp.Or(o.Owner, "acme"),
		Name:          cmp.Or(o.Name, "pond"),
		DefaultBranch: cmp.Or(o.DefaultBranch, "main"),
		personal:      o.Personal,
		terse:         o.Terse,
		borrowed:      o.Borrowed,
		closed:        make(chan struct{}),
		now:           time.Date(2025, time.January, 1, 9, 0, 0, 0, time.UTC),
		lastID:        1000,
		labels:        map[string]string{},
		people:        map[string]*Person{},
		tokens:        map[string]Token{WorkflowToken: {Login: ActionsBot}},
		teams:         map[string]map[string]string{},
		comments:      map[int64]*Comment{},
		hidden:        map[string]bool{},
		rules:         map[string]Rules{},
		checks:        map[string][]CheckRun{},
		statuses:      map[string][]Status{},
		seed:          map[string]string{},
		synthetic:     map[string]string{},
		allowance:     defaultAllowance,
	}
	h.history = history{map[string][]string{}, map[string]string{}, map[string]bool{}, map[string]Maker{}}
	h.Repo = h.Owner + "/" + h.Name
	h.routes = h.routeTable()
	h.branches = map[string]string{h.DefaultBranch: h.madeUpSHA()}
	maps.Copy(h.seed, o.Files)
	if o.Personal {
		h.AddPerson(Person{Login: h.Owner, Role: Admin})
	}
	if o.Borrowed != nil {
		if err := h.startGit(); err != nil {
			return nil, errors.Join(err, h.Close())
		}
	}
	if o.NoListener {
		return h, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the fake GitHub on loopback: %w", err)
	}
	h.URL = "http://" + listener.Addr().String()
	h.server = &http.Server{Handler: h, ReadHeaderTimeout: time.Minute}
	go func() { _ = h.server.Serve(listener) }() // Serve ends with an error when Close stops it.
	return h, nil
}

// Close stops the server and deletes the git repository.
func (h *Hub) Close() error {
	defer h.lock()()
	select {
	case <-h.closed:
		return nil
	default:
		close(h.closed)
	}
	var err error
	if h.server != nil {
		err = h.server.Close()
	}
	return errors.Join(err, h.lender.close(), os.RemoveAll(h.gitDir))
}

// Configure changes the settings. change must not call the hub.
func (h *Hub) Configure(change func(*Settings)) {
	defer h.lock()()
	change(&h.settings)
}

// Now is the time on the hub's clock, which moves one second with each write.
func (h *Hub) Now() time.Time {
	defer h.lock()()
	return h.now
}

// Advance moves the hub's clock.
func (h *Hub) Advance(d time.Duration) {
	defer h.lock()()
	h.now = h.now.Add(d)
}

func (h *Hub) lock() (unlock func()) {
	h.mu.Lock()
	return h.mu.Unlock
}

func (h *Hub) tick() time.Time {
	h.now = h.now.Add(time.Second)
	return h.now
}

func (h *Hub) nextID() int64 {
	h.lastID++
	return h.lastID
}
