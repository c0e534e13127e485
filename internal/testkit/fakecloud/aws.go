package fakecloud

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

func (s *Server) routeAWS(routes *http.ServeMux) {
	routes.HandleFunc("POST sts.us-east-1.amazonaws.com/{$}", s.assumeRole)
	for region, geography := range map[string]string{"us-east-1": "us", "eu-west-1": "eu", "ap-south-1": "apac"} {
		routes.HandleFunc("POST bedrock-runtime."+region+".amazonaws.com/model/{model}/{action}", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if code, message := s.authenticate(r, body, region); code != "" {
				refuseAsBedrock(w, http.StatusForbidden, code, message)
				return
			}
			s.bedrock(w, r, body, geography)
		})
	}
}

func (s *Server) assumeRole(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, code, message string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `<ErrorResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><Error><Type>Sender</Type>`+
			`<Code>%s</Code><Message>%s</Message></Error></ErrorResponse>`, code, message)
	}
	switch field := r.PostFormValue; {
	case s.wrong().LoginDown:
		refuse(http.StatusBadRequest, "IDPCommunicationError", "The identity provider could not be reached")
	case field("Action") != "AssumeRoleWithWebIdentity" || field("Version") != "2011-06-15" || field("RoleSessionName") == "":
		refuse(http.StatusBadRequest, "InvalidAction", "Could not find operation")
	case field("RoleArn") != Role || !s.trusts(field("WebIdentityToken"), "sts.amazonaws.com"):
		refuse(http.StatusForbidden, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity")
	default:
		id, given := s.give("aws")
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult>
<Credentials><SessionToken>%s</SessionToken><SecretAccessKey>%s</SecretAccessKey><Expiration>%s</Expiration><AccessKeyId>%s</AccessKeyId>
</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
			given.session, given.secret, given.ends.UTC().Format(time.RFC3339), id)
	}
}

func refuseAsBedrock(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("X-Amzn-Errortype", code+":http://internal.amazon.com/coral/com.amazon.bedrock/")
	reply(w, status, object{"message": message})
}

// authenticate works out Signature Version 4 for itself.
func (s *Server) authenticate(r *http.Request, body []byte, region string) (code, message string) {
	if key := bearer(r); s.isSecret(key) {
		return "", ""
	} else if key != "" {
		return "AccessDeniedException", "Authentication failed: Please make sure your API Key is valid."
	}
	parts := regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=(\w+)/\S+, SignedHeaders=(\S+), Signature=(\w+)$`).
		FindStringSubmatch(r.Header.Get("Authorization"))
	when, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if parts == nil || err != nil || time.Since(when).Abs() > 5*time.Minute || !slices.Contains(strings.Split(parts[2], ";"), "host") {
		return "IncompleteSignatureException", "The request is not signed"
	}
	given, isLive := s.find(parts[1], "aws")
	if parts[1] == AccessKeyID {
		given, isLive = grant{secret: Secret}, s.isSecret(Secret)
	}
	if given.secret == "" || given.session != r.Header.Get("X-Amz-Security-Token") {
		return "UnrecognizedClientException", "The security token included in the request is invalid."
	} else if !isLive {
		return "ExpiredTokenException", "The security token included in the request is expired"
	}
	canonical := "POST\n" + strings.NewReplacer("%", "%25", ":", "%3A").Replace(r.URL.EscapedPath()) + "\n" + r.URL.RawQuery + "\n"
	r.Header.Set("Host", r.Host)
	for name := range strings.SplitSeq(parts[2], ";") {
		canonical += name + ":" + r.Header.Get(name) + "\n"
	}
	canonical += fmt.Sprintf("\n%s\n%x", parts[2], sha256.Sum256(body))
	scope := []string{when.Format("20060102"), region, "bedrock", "aws4_request"}
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x",
		r.Header.Get("X-Amz-Date"), strings.Join(scope, "/"), sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + given.secret)
	for _, text := range append(scope, toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	if fmt.Sprintf("%x", key) != parts[3] {
		return "InvalidSignatureException", "The request signature we calculated does not match the signature you provided.\n\n" + canonical
	}
	return "", ""
}

func (s *Server) bedrock(w http.ResponseWriter, r *http.Request, body []byte, geography string) {
	id, action, path := r.PathValue("model"), r.PathValue("action"), "/v1/messages"
	profiles := []string{geography + ".", "global."}
	if action == "count-tokens" {
		var wrapped struct {
			Input struct{ InvokeModel struct{ Body []byte } }
		}
		_ = json.Unmarshal(body, &wrapped)
		body, path, profiles = wrapped.Input.InvokeModel.Body, path+"/count_tokens", []string{""}
	}
	profile, own, _ := strings.Cut(id, "anthropic.")
	model := map[string]string{
		"claude-sonnet-5-6": own, "claude-sonnet-5-5": own, "claude-sonnet-5": own, "claude-opus-5-6": own, "claude-haiku-5-5": own,
		"claude-opus-4-6-v1": "claude-opus-4-6", "claude-sonnet-4-5-20250929-v1:0": "claude-sonnet-4-5-20250929",
		"claude-haiku-4-5-20251001-v1:0": "claude-haiku-4-5-20251001",
	}[own]
	var envelope struct {
		Version   string   `json:"anthropic_version"`
		Betas     []string `json:"anthropic_beta"`
		MaxTokens int      `json:"max_tokens"`
	}
	_ = json.Unmarshal(body, &envelope)
	fields := readObject(body)
	switch objects := objection(fields, envelope.Betas, "anthropic_version", "anthropic_beta"); {
	case !slices.Contains([]string{"invoke", "invoke-with-response-stream", "count-tokens"}, action):
		refuseAsBedrock(w, http.StatusNotFound, "UnknownOperationException", "")
	case s.wrong().Forbidden:
		refuseAsBedrock(w, http.StatusForbidden, "AccessDeniedException", "User: arn:aws:sts::"+AWSAccount+
			":assumed-role/Ducks/autoducks is not authorized to perform: bedrock:InvokeModel in account "+AWSAccount)
	case s.wrong().Throttled:
		refuseAsBedrock(w, http.StatusTooManyRequests, "ThrottlingException", "Too many requests, please wait before trying again.")
	case model == "" || !slices.Contains(profiles, profile) || s.wrong().lacks(id):
		refuseAsBedrock(w, http.StatusBadRequest, "ValidationException", "The provided model identifier is invalid.")
	case envelope.Version != "bedrock-2023-05-31" || envelope.MaxTokens == 0 || objects != "":
		refuseAsBedrock(w, http.StatusBadRequest, "ValidationException", "Malformed input request: "+objects)
	default:
		fields["model"], fields["stream"] = model, action == "invoke-with-response-stream"
		status, _, answer := s.ask(path, fields, envelope.Betas)
		s.answerAsBedrock(w, action, status, answer)
	}
}

func (s *Server) answerAsBedrock(w http.ResponseWriter, action string, status int, answer []byte) {
	switch {
	case status != http.StatusOK:
		var failure struct{ Error struct{ Message string } }
		_ = json.Unmarshal(answer, &failure)
		refuseAsBedrock(w, status, "ValidationException", failure.Error.Message)
	case action == "count-tokens":
		reply(w, status, object{"inputTokens": readObject(answer)["input_tokens"]})
	case action == "invoke":
		reply(w, status, json.RawMessage(answer))
	default:
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		for line := range bytes.Lines(answer) {
			event, isData := bytes.CutPrefix(bytes.TrimSpace(line), []byte("data: "))
			if !isData {
				continue
			}
			_, _ = w.Write(frame(object{"bytes": event, "p": "abcdefgh"}, ":message-type", "event", ":event-type", "chunk"))
			if kind := s.wrong().BreakStream; kind != "" {
				_, _ = w.Write(frame(object{"message": "Account " + AWSAccount + " is busy"}, ":message-type", "exception", ":exception-type", kind))
				return
			}
		}
	}
}

// frame is two lengths and their checksum, the headers, the payload, and a checksum of all that.
func frame(content object, namesAndValues ...string) []byte {
	const isString, overhead = 7, 16
	payload, _ := json.Marshal(content)
	var headers []byte
	for pair := range slices.Chunk(append(namesAndValues, ":content-type", "application/json"), 2) {
		headers = append(append(append(headers, byte(len(pair[0]))), pair[0]...), isString)
		headers = append(binary.BigEndian.AppendUint16(headers, uint16(len(pair[1]))), pair[1]...)
	}
	whole := binary.BigEndian.AppendUint32(nil, uint32(overhead+len(headers)+len(payload)))
	whole = binary.BigEndian.AppendUint32(whole, uint32(len(headers)))
	whole = slices.Concat(binary.BigEndian.AppendUint32(whole, crc32.ChecksumIEEE(whole)), headers, payload)
	return binary.BigEndian.AppendUint32(whole, crc32.ChecksumIEEE(whole))
}
