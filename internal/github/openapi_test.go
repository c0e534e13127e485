package github_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/org/autoducks-action/internal/testkit"
)

// descriptionVariable names GitHub's OpenAPI description, generated/api.github.com.json of @octokit/openapi.
// Beside it lies schema.graphql of @octokit/graphql-schema.
const descriptionVariable = "AUTODUCKS_TEST_OPENAPI"

// description stays raw but for the paths in use, since loading all 13 MB is slow.
type description struct {
	Paths      map[string]json.RawMessage
	Components map[string]map[string]json.RawMessage
	loaded     map[string]*openapi3.T
	graphQL    *ast.Schema
}

// deprecation is cut out, since GitHub deprecates fields that an interface still has, which the parser refuses.
var deprecation = regexp.MustCompile(`@deprecated\(\s*reason: ".*"\s*\)`)

func readDescription(t *testing.T) *description {
	if testing.Short() {
		t.Skip("reading GitHub's description of its API takes a second")
	}
	t.Helper()
	path := os.Getenv(descriptionVariable)
	testkit.Need(t, path != "", "needs GitHub's OpenAPI description: .ci/run fetches it and sets "+descriptionVariable)
	d := &description{loaded: map[string]*openapi3.T{}}
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, d)
	}
	if err == nil {
		content, err = os.ReadFile(filepath.Join(filepath.Dir(path), "schema.graphql"))
	}
	if err == nil {
		d.graphQL, err = gqlparser.LoadSchema(&ast.Source{Input: deprecation.ReplaceAllString(string(content), "")})
	}
	if err != nil {
		t.Fatal(err)
	}
	// The description's own text says that this takes a range, such as ">=TIME", and not the time that its schema names.
	created := d.Components["parameters"]["created"]
	d.Components["parameters"]["created"] = bytes.Replace(created, []byte(`"date-time"`), []byte(`"range"`), 1)
	return d
}

var reference = regexp.MustCompile(`"#/components/(\w+)/([^"/]+)`)

// load is one path with all that it refers to.
func (d *description) load(template string) (*openapi3.T, error) {
	if document := d.loaded[template]; document != nil {
		return document, nil
	}
	components := map[string]map[string]json.RawMessage{}
	for pending := []json.RawMessage{d.Paths[template]}; len(pending) > 0; pending = pending[1:] {
		for _, match := range reference.FindAllStringSubmatch(string(pending[0]), -1) {
			kind, name := match[1], match[2]
			if components[kind] == nil {
				components[kind] = map[string]json.RawMessage{}
			}
			if components[kind][name] == nil {
				components[kind][name] = d.Components[kind][name]
				pending = append(pending, d.Components[kind][name])
			}
		}
	}
	extract, err := json.Marshal(map[string]any{
		"openapi": "3.0.3", "paths": map[string]any{template: d.Paths[template]}, "components": components,
	})
	if err == nil {
		d.loaded[template], err = openapi3.NewLoader().LoadFromData(extract)
	}
	return d.loaded[template], err
}

// route finds the template with the fewest parameters that fits a path.
func (d *description) route(path string) (best string, bestValues map[string]string) {
	for template := range d.Paths {
		if values, ok := fit(template, path); ok && (best == "" || len(values) < len(bestValues)) {
			best, bestValues = template, values
		}
	}
	return best, bestValues
}

// fit lets a file's path or a git ref, at the end, have slashes.
func fit(template, path string) (values map[string]string, ok bool) {
	wanted := strings.Split(template, "/")
	given := strings.Split(path, "/")
	if strings.HasSuffix(template, "/contents/{path}") || strings.Contains(template, "/git/") && strings.HasSuffix(template, "/{ref}") {
		given = strings.SplitN(path, "/", len(wanted))
	}
	if len(given) != len(wanted) || strings.HasSuffix(template, "{base}...{head}") { // That one is there as {basehead} too.
		return nil, false
	}
	values = map[string]string{}
	for i, segment := range wanted {
		if strings.HasPrefix(segment, "{") {
			values[strings.Trim(segment, "{}")] = given[i]
		} else if segment != given[i] {
			return nil, false
		}
	}
	return values, true
}

// watch serves through the fake, and reports each request and reply that the description does not allow.
func (d *description) watch(t *testing.T, fake http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()
		fake.ServeHTTP(reply, request)
		if request.URL.Path == "/graphql" {
			if err := d.checkGraphQL(body); err != nil {
				t.Errorf("%s: %v", body, err)
			}
		} else if !strings.HasPrefix(request.URL.Path, "/stored-logs/") {
			for _, fault := range d.check(request, body, reply) {
				t.Errorf("%s %s: %.600s", request.Method, request.URL, fault)
			}
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	}
}

func (d *description) checkGraphQL(body []byte) error {
	var request struct {
		Query     string
		Variables map[string]any
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	document, faults := gqlparser.LoadQueryWithRules(d.graphQL, request.Query, nil)
	if len(faults) > 0 {
		return faults
	}
	_, err := validator.VariableValues(d.graphQL, document.Operations[0], request.Variables)
	return err
}

func (d *description) check(request *http.Request, body []byte, reply *httptest.ResponseRecorder) (faults []string) {
	template, values := d.route(request.URL.EscapedPath())
	if template == "" {
		return []string{"GitHub has no such path"}
	}
	document, err := d.load(template)
	if err != nil {
		return []string{err.Error()}
	}
	item := document.Paths.Value(template)
	operation := item.GetOperation(request.Method)
	if operation == nil || operation.Deprecated {
		return []string{"GitHub has no such operation, or is ending it"}
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: values,
		Route:   &routers.Route{Spec: document, Path: template, PathItem: item, Method: request.Method, Operation: operation},
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	if err := openapi3filter.ValidateRequest(request.Context(), input); err != nil {
		faults = append(faults, "our request: "+err.Error())
	}
	if err := openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes())),
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: strings.Contains(request.Header.Get("Accept"), "raw")},
	}); err != nil {
		faults = append(faults, "the fake's reply: "+err.Error())
	}
	return append(faults, unknownNames(operation, request, body)...)
}

// unknownNames are valid by the schema, but GitHub would ignore them: a misspelt "sha" would merge any commit.
func unknownNames(operation *openapi3.Operation, request *http.Request, body []byte) (faults []string) {
	for name := range request.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			faults = append(faults, "GitHub knows no parameter "+name)
		}
	}
	var fields map[string]any
	_ = json.Unmarshal(body, &fields) // No body, and a list, have no fields.
	for name := range fields {
		if operation.RequestBody == nil || !hasField(operation.RequestBody.Value.Content.Get("application/json").Schema, name) {
			faults = append(faults, "GitHub knows no field "+name)
		}
	}
	return faults
}

func hasField(schema *openapi3.SchemaRef, name string) bool {
	return schema.Value.Properties[name] != nil ||
		slices.ContainsFunc(schema.Value.OneOf, func(form *openapi3.SchemaRef) bool { return hasField(form, name) })
}
