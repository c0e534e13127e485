package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const maxRequestDepth = 64

// request is what the meter needs to know of a call.
type request struct {
	model     string
	maxTokens int
	bytes     int
}

// inspect reads a Messages call in one pass and refuses what the sandbox or the meter cannot cover.
// The decoder rejects repeated keys and bad UTF-8, so the API cannot read the same bytes another way.
func inspect(body *bytes.Buffer, allowFetching bool) (request, error) {
	asked := request{bytes: body.Len()}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body.Bytes()))
	for name := ""; ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return asked, fmt.Errorf("the request is not plain JSON: %w", err)
		}
		depth := decoder.StackDepth()
		container, members := decoder.StackIndex(depth)
		switch {
		case depth == 0:
			if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
				return asked, errors.New("the request is more than one JSON value")
			}
			return asked, nil
		case depth > maxRequestDepth:
			return asked, errors.New("the request is nested too deeply")
		case container == '{' && members%2 == 1:
			name = token.String()
		case container == '{' && members > 0 && depth == 1:
			err = asked.setOption(name, token)
		case name == "type" && token.Kind() == '"' && !allowFetching:
			err = fetchesNothing(decoder.StackPointer(), token.String())
		}
		if depth == 1 && (name == "mcp_servers" || name == "container") && !allowFetching {
			err = notAllowed(name)
		}
		if err != nil {
			return asked, err
		}
	}
}

func (r *request) setOption(name string, value jsontext.Token) (err error) {
	switch name {
	case "model":
		r.model = value.String()
	case "max_tokens":
		if r.maxTokens, err = strconv.Atoi(value.String()); err != nil || r.maxTokens < 0 {
			return errors.New("max_tokens is not a count")
		}
	case "speed":
		if value.String() != "standard" {
			return errors.New("only the standard speed is metered")
		}
	}
	return nil
}

// fetchesNothing judges one "type" in a request: a tool that runs at the provider, and an image or
// document that is given by address, would each carry data past the egress lock.
func fetchesNothing(at jsontext.Pointer, kind string) error {
	holder := at.Parent()
	isTool := holder.Parent() == "/tools"
	isSource := holder.LastToken() == "source" && !strings.HasPrefix(string(at), "/tools/")
	if isTool && kind != "custom" || isSource && (kind == "url" || kind == "file") {
		return notAllowed(fmt.Sprintf("%.64q at %.64s", kind, at))
	}
	return nil
}

func notAllowed(what string) error {
	return fmt.Errorf(`%s would have the provider fetch for the worker, which takes "allowed_hosts": ["*"]`, what)
}
